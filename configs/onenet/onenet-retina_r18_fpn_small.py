_base_ = '../_base_/small_dense.py'

model = dict(
    type='SingleStageDetector',
    bbox_head=dict(
        type='OneNetRetinaHead',
        anchor_generator=dict(
            type='AnchorGenerator',
            octave_base_scale=4,
            scales_per_octave=3,
            ratios=[0.5, 1.0, 2.0],
            strides=[8, 16, 32, 64, 128],
            scale_major=False,
        ),
    ),
    test_cfg=dict(score_thr=0, nms=dict(iou_threshold=0.5)),  # NMS runs only with with_nms=True
)
