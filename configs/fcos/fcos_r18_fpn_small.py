_base_ = '../_base_/small_dense.py'

model = dict(
    type='FCOS',
    bbox_head=dict(
        type='FCOSHead',
        norm_cfg=dict(type='GN', num_groups=3),  # 32 channels a group, as CPUs vectorise
        strides=[8, 16, 32, 64, 128],
        center_sampling=True,
        norm_on_bbox=True,
        centerness_on_reg=True,
        loss_bbox=dict(type='GIoULoss', loss_weight=2.0),
    ),
)
