_base_ = '../_base_/small_dense.py'

model = dict(
    type='GFL',
    bbox_head=dict(
        type='GFLHead',
        norm_cfg=dict(type='GN', num_groups=3),
        anchor_generator=dict(type='AnchorGenerator', ratios=[1.0], scales=[8], strides=[8, 16, 32, 64, 128]),
        loss_cls=dict(type='QualityFocalLoss', use_sigmoid=True),
        loss_bbox=dict(type='GIoULoss', loss_weight=2.0),
    ),
    train_cfg=dict(assigner=dict(type='ATSSAssigner', topk=9), allowed_border=-1, pos_weight=-1),
)
