"""Ablation: each object takes the point nearest to its centre."""

_base_ = 'onenet-fcos_r18_fpn_small_location-only.py'

model = dict(train_cfg=dict(one_to_one=dict(location='predefined')))
