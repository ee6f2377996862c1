"""CornerNet-Squeeze's light head on the pretrained backbone of the other small models."""

_base_ = '../_base_/small_keypoint.py'

model = dict(
    type='KeypointDetector',
    bbox_head=dict(
        type='CornerPairHead',
        num_classes=80,
        in_channels=32,
        feat_channels=32,
        pool_channels=32,
        prior_logit=-4.6,
        pull_weight=1.0,
        push_weight=1.0,
        kernel_size=1,
    ),
    test_cfg=dict(k=50, num_dets=500, max_per_img=100),
)
tta_model = dict(type='KeypointTTAModel')
