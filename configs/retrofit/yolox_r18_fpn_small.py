_base_ = ['../_base_/r18_fpn.py', '../_base_/small.py']

model = dict(
    type='YOLOX',
    neck=dict(num_outs=3),
    bbox_head=dict(
        type='YOLOXHead',
        num_classes=80,
        in_channels=96,
        feat_channels=96,
        stacked_convs=2,
    ),
    train_cfg=dict(assigner=dict(type='SimOTAAssigner', center_radius=2.5)),
    test_cfg=dict(score_thr=0.01, nms=dict(iou_threshold=0.65)),
)
