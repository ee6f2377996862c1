_base_ = '../_base_/small_dense.py'

model = dict(
    type='FSAF',
    bbox_head=dict(
        type='FSAFHead',
        reg_decoded_bbox=True,
        anchor_generator=dict(type='AnchorGenerator', ratios=[1.0], scales=[1], strides=[8, 16, 32, 64, 128]),
        bbox_coder=dict(type='TBLRBBoxCoder', normalizer=4.0),
        loss_cls=dict(type='FocalLoss', use_sigmoid=True, reduction='none'),
        loss_bbox=dict(type='IoULoss', eps=1e-6, reduction='none'),
    ),
    train_cfg=dict(
        assigner=dict(type='CenterRegionAssigner', pos_scale=0.2, neg_scale=0.2, min_pos_iof=0.01),
        allowed_border=-1,
        pos_weight=-1,
    ),
    test_cfg=dict(nms=dict(iou_threshold=0.5)),
)
