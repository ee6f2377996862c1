"""What OneNet's COCO recipes share. Each sets its own network, image sizes, batch and rate."""

_base_ = ['mmdet::_base_/datasets/coco_detection.py', 'mmdet::_base_/default_runtime.py', 'r18.py', 'plugin.py']

__import__('afplugins').use_safe_parts(_base_)

model = dict(
    type='SingleStageDetector',
    test_cfg=dict(max_per_img=100, nms=dict(type='nms', iou_threshold=0.5)),  # NMS runs only with with_nms=True
)

# Half of the images are cropped before they are resized.
crop = [
    dict(
        type='RandomChoiceResize',
        resize_type='SafeResize',
        scales=[(side, 100_000) for side in (400, 500, 600)],
        keep_ratio=True,
    ),
    dict(type='RandomCrop', crop_type='absolute_range', crop_size=(384, 600), allow_negative_crop=True),
]
before_resize = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations', with_bbox=True),
    dict(type='RandomFlip', prob=0.5),
    dict(type='RandomApply', transforms=crop, prob=0.5),
]
train_dataloader = dict(sampler=dict(type='InfiniteSampler'), dataset=dict(filter_cfg=None))

train_cfg = dict(type='QuickResumeLoop', max_iters=270_000, val_interval=7330)
val_cfg = dict(type='ValLoop')
test_cfg = dict(type='TestLoop')
optim_wrapper = dict(type='OptimWrapper', optimizer=dict(type='AdamW', weight_decay=1e-4))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.01, by_epoch=False, end=1000),
    dict(type='MultiStepLR', by_epoch=False, milestones=[210_000, 250_000], gamma=0.1),
]
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=5000, max_keep_ckpts=3))
log_processor = dict(by_epoch=False)
