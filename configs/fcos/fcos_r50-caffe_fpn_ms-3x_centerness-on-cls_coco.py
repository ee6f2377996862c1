"""Centerness on the class tower, as FCOS first had it."""

_base_ = 'fcos_r50-caffe_fpn_ms-3x_coco.py'

model = dict(bbox_head=dict(centerness_on_reg=False))
