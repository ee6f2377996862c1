"""Ablation: the location cost judges the point itself, not its predicted box."""

_base_ = 'onenet-fcos_r18_fpn_small.py'

model = dict(train_cfg=dict(one_to_one=dict(location='predefined')))
