_base_ = '../_base_/small_keypoint.py'

model = dict(
    type='ExtremeNet',
    bbox_head=dict(type='ExtremeHead', num_classes=80, in_channels=32, feat_channels=32, prior_logit=-4.6),
    test_cfg=dict(max_per_img=100),
)
tta_model = dict(type='KeypointTTAModel')

train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadExtremePoints'),
    *_base_.augmentation,
    dict(type='PackExtremeInputs'),
]
train_dataloader = dict(dataset=dict(type='ExtremePointDataset', pipeline=train_pipeline))
