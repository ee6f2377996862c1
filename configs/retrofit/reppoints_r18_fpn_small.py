_base_ = '../_base_/small_dense.py'

refine_assigner = dict(type='MaxIoUAssigner', pos_iou_thr=0.5, neg_iou_thr=0.4, min_pos_iou=0)
model = dict(
    type='RepPointsDetector',
    bbox_head=dict(
        type='RepPointsHead',
        point_feat_channels=96,
        norm_cfg=dict(type='GN', num_groups=3),
        loss_bbox_init=dict(type='SmoothL1Loss', beta=0.11, loss_weight=0.5),
        loss_bbox_refine=dict(type='SmoothL1Loss', beta=0.11),
    ),
    train_cfg=dict(
        init=dict(assigner=dict(type='PointAssigner', scale=4, pos_num=1), allowed_border=-1, pos_weight=-1),
        refine=dict(assigner=refine_assigner, allowed_border=-1, pos_weight=-1),
    ),
    test_cfg=dict(nms=dict(iou_threshold=0.5)),
)
