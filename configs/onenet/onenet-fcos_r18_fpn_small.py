_base_ = '../_base_/small_dense.py'

model = dict(
    type='SingleStageDetector',
    bbox_head=dict(
        type='OneNetFCOSHead',
        norm_cfg=dict(type='GN', num_groups=3),
        strides=[8, 16, 32, 64, 128],
    ),
    test_cfg=dict(score_thr=0, nms=dict(iou_threshold=0.5)),  # NMS runs only with with_nms=True
)
