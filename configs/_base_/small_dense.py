"""Backbone, neck, head size and schedule of the small detectors on a pyramid."""

_base_ = ['r18_fpn.py', 'small.py']

model = dict(bbox_head=dict(num_classes=80, in_channels=96, feat_channels=96, stacked_convs=2))
