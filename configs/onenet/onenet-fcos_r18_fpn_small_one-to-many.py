"""Ablation: every location that costs little more than an object's best is a positive too. The margin is ours."""

_base_ = 'onenet-fcos_r18_fpn_small.py'

model = dict(train_cfg=dict(one_to_one=dict(cost_margin=0.5)))
