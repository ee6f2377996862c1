"""Input, augmentation, test views and optimiser that the keypoint detectors' authors share."""

_base_ = ['mmdet::_base_/datasets/coco_detection.py', 'mmdet::_base_/default_runtime.py', 'plugin.py']

__import__('afplugins').use_safe_parts(_base_)

model = dict(
    data_preprocessor=dict(
        type='DetDataPreprocessor',
        mean=[255 * value for value in (0.40789654, 0.44719302, 0.47026115)],
        std=[255 * value for value in (0.28863828, 0.27408164, 0.27809835)],
        bgr_to_rgb=False,
    ),
)

augmentation = [
    dict(type='CrowdsAsObjects'),
    dict(type='RandomWindow', size=511),
    dict(type='Resize', scale=(511, 511)),
    dict(type='RandomFlip', prob=0.5),
    dict(type='RandomLighting'),
]
train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations', with_bbox=True),
    *augmentation,
    dict(type='PackDetInputs'),
]
# Images are tested at their own size, centred on black. The limit, above any COCO image, bounds the memory.
canvas = dict(
    type='RandomCenterCropPad',
    ratios=None,
    border=None,
    mean=[0, 0, 0],
    std=[1, 1, 1],
    to_rgb=False,
    test_mode=True,
    test_pad_mode=['logical_or', 127],
)
pack = dict(
    type='PackDetInputs',
    meta_keys=(
        'img_id',
        'img_path',
        'ori_shape',
        'img_shape',
        'scale_factor',
        'border',
        'flip',
        'flip_direction',
    ),
)
test_pipeline = [
    dict(type='LoadImageFromFile', to_float32=True),
    dict(type='ResizeToFit', long_side=1023, max_zoom=1),
    canvas,
    dict(type='LoadAnnotations', with_bbox=True),
    pack,
]
tta_model = dict(type='KeypointTTAModel')
tta_pipeline = [
    dict(type='LoadImageFromFile', to_float32=True),
    dict(
        type='TestTimeAug',
        transforms=[
            [dict(type='ResizeToFit', long_side=1023, max_zoom=1)],
            [dict(type='RandomFlip', prob=0.0), dict(type='RandomFlip', prob=1.0)],
            [canvas],
            [dict(type='LoadAnnotations', with_bbox=True)],
            [pack],
        ],
    ),
]

train_dataloader = dict(
    batch_size=6,  # on each GPU
    sampler=dict(type='InfiniteSampler'),
    batch_sampler=None,
    dataset=dict(filter_cfg=None, pipeline=train_pipeline),
)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

train_cfg = dict(type='QuickResumeLoop', max_iters=500_000, val_interval=25_000)
val_cfg = dict(type='ValLoop')
test_cfg = dict(type='TestLoop')
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type='Adam', lr=2.5e-4))
param_scheduler = [dict(type='MultiStepLR', by_epoch=False, milestones=[450_000], gamma=0.1)]
auto_scale_lr = dict(enable=False, base_batch_size=48)
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=5000, max_keep_ckpts=3))
log_processor = dict(by_epoch=False)
