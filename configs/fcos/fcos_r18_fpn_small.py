_base_ = ['../_base_/r18_fpn.py', '../_base_/small.py']

model = dict(
    type='FCOS',
    bbox_head=dict(
        type='FCOSHead',
        num_classes=80,
        in_channels=96,
        feat_channels=96,
        stacked_convs=2,
        norm_cfg=dict(type='GN', num_groups=3),  # 32 channels a group, as CPUs vectorise
        strides=[8, 16, 32, 64, 128],
        center_sampling=True,
        norm_on_bbox=True,
        centerness_on_reg=True,
        loss_bbox=dict(type='GIoULoss', loss_weight=2.0),
    ),
)
