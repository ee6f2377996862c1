"""With group norm in the towers, without which a short run learns its boxes badly."""

_base_ = 'onenet-retina_r18_fpn_small.py'

model = dict(bbox_head=dict(norm_cfg=dict(type='GN', num_groups=3)))
