"""YOLOX-DarkNet53's neck and head, narrow, on ResNet-18."""

_base_ = '../retrofit/yolox_r18_fpn_small.py'

model = dict(
    backbone=dict(out_indices=(1, 2, 3)),
    neck=dict(
        _delete_=True,
        type='YOLOXDarknetNeck',
        in_channels=[512, 256, 128],
        out_channels=[128, 64, 32],
        stem_channels=96,
    ),
    bbox_head=dict(act_cfg=dict(type='LeakyReLU', negative_slope=0.1)),
)
