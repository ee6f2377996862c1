_base_ = ['../_base_/r18_fpn.py', '../_base_/small.py']

model = dict(
    type='SingleStageDetector',
    bbox_head=dict(
        type='OneNetFCOSHead',
        num_classes=80,
        in_channels=96,
        feat_channels=96,
        stacked_convs=2,
        norm_cfg=dict(type='GN', num_groups=3),
        strides=[8, 16, 32, 64, 128],
    ),
    test_cfg=dict(score_thr=0, nms=dict(iou_threshold=0.5)),  # NMS runs only with with_nms=True
)
