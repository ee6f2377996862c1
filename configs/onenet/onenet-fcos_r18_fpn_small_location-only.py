"""Ablation: no classification cost."""

_base_ = 'onenet-fcos_r18_fpn_small.py'

costs = [dict(type='BBoxL1Cost', weight=5.0, box_format='xyxy'), dict(type='IoUCost', weight=2.0, iou_mode='giou')]
model = dict(train_cfg=dict(one_to_one=dict(match_costs=costs)))
