_base_ = '../_base_/small_keypoint.py'

model = dict(
    type='CornerNetSaccade',
    k_max=30,
    # A short run gives lower scores than the authors' thresholds expect.
    attention_threshold=0.2,
    glance_thresholds=(0.3, 0.3),
    neck=_base_.model.neck[:1],  # all its levels: strides 32, 16, 8 and 4
    bbox_head=dict(
        type='SaccadeHead',
        num_classes=80,
        in_channels=32,
        feat_channels=32,
        pool_channels=32,
        prior_logit=-4.6,
        pull_weight=1.0,
        push_weight=1.0,
        attention_indices=(1, 2, 3),
        attention_channels=(96, 64, 32),
    ),
    test_cfg=dict(k=24, num_dets=24, max_per_img=100),
)

train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations', with_bbox=True),
    dict(type='SaccadeCrop', glance_prob=0.7),
    dict(type='RandomFlip', prob=0.5),
    dict(type='PackDetInputs'),
]
# The detector cuts its own views from the whole image.
test_pipeline = [dict(type='LoadImageFromFile'), dict(type='LoadAnnotations', with_bbox=True), _base_.pack]
train_dataloader = dict(batch_sampler=None, dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

tta_model = dict(type='DetTTAModel', tta_cfg=dict(nms=dict(type='nms', iou_threshold=0.5), max_per_img=100))
tta_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='TestTimeAug', transforms=[[dict(type='RandomFlip', prob=flip) for flip in (0.0, 1.0)], [_base_.pack]]),
]
