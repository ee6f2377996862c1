_base_ = '../_base_/small_dense.py'

model = dict(
    type='RetinaNet',
    bbox_head=dict(
        type='JointFSAFHead', loss_cls=dict(type='LeanFocalLoss', use_sigmoid=True), loss_bbox=dict(type='L1Loss')
    ),
    train_cfg=dict(
        assigner=dict(type='MaxIoUAssigner', pos_iou_thr=0.5, neg_iou_thr=0.4, min_pos_iou=0),
        allowed_border=-1,
        pos_weight=-1,
    ),
    test_cfg=dict(nms_pre=2000, nms=dict(iou_threshold=0.5)),
)
