_base_ = '../_base_/small_keypoint.py'

model = dict(
    type='KeypointDetector',
    bbox_head=dict(
        type='TripletHead',
        num_classes=80,
        in_channels=32,
        feat_channels=32,
        pool_channels=32,
        prior_logit=-4.6,
        pull_weight=1.0,
        push_weight=1.0,
    ),
    test_cfg=dict(max_per_img=100),
)
tta_model = dict(type='KeypointTTAModel')
