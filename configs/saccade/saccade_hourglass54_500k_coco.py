"""The authors' recipe. For their exact test protocol, set model.protocol='authors'."""

_base_ = '../_base_/paper_keypoint.py'

model = dict(
    type='CornerNetSaccade',
    k_max=30,
    backbone=dict(
        type='KeypointHourglassNet',
        with_levels=True,
        downsample_times=3,
        num_stacks=3,
        stage_channels=(256, 384, 384, 512),
        stage_blocks=(1, 1, 1, 1),
    ),
    bbox_head=dict(type='SaccadeHead', num_classes=80, in_channels=256, num_stacks=3),
    test_cfg=dict(k=12, num_dets=12, max_per_img=100),
)

train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations', with_bbox=True),
    dict(type='CrowdsAsObjects'),
    dict(type='SaccadeCrop'),
    dict(type='RandomFlip', prob=0.5),
    dict(type='RandomLighting'),
    dict(type='PackDetInputs'),
]
# The detector cuts its own views from the whole image.
test_pipeline = [dict(type='LoadImageFromFile'), dict(type='LoadAnnotations', with_bbox=True), _base_.pack]
train_dataloader = dict(batch_size=12, dataset=dict(pipeline=train_pipeline))  # on each of four GPUs
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

tta_model = dict(type='DetTTAModel', tta_cfg=dict(nms=dict(type='nms', iou_threshold=0.5), max_per_img=100))
tta_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='TestTimeAug', transforms=[[dict(type='RandomFlip', prob=flip) for flip in (0.0, 1.0)], [_base_.pack]]),
]
