"""The paper's network and schedule. The paper starts from ImageNet weights; this starts from scratch."""

_base_ = ['mmdet::_base_/datasets/voc0712.py', 'mmdet::_base_/default_runtime.py', '../_base_/plugin.py']

model = dict(
    type='SingleStageDetector',
    data_preprocessor=dict(type='DetDataPreprocessor', mean=[0, 0, 0], std=[255, 255, 255], bgr_to_rgb=True),
    backbone=dict(type='YOLOv1Net'),
    bbox_head=dict(type='YOLOv1Head', num_classes=20, in_channels=1024),
    test_cfg=dict(score_thr=0.001, nms_pre=-1, nms=dict(type='nms', iou_threshold=0.5), max_per_img=-1),
)

stretch = dict(type='Resize', scale=(448, 448))
train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations', with_bbox=True),
    stretch,
    dict(
        type='RandomAffine',
        max_rotate_degree=0,
        max_shear_degree=0,
        max_translate_ratio=0.2,
        scaling_ratio_range=(0.8, 1.2),
    ),
    dict(type='RandomSaturationAndExposure'),
    dict(type='RandomFlip', prob=0.5),
    dict(type='PackDetInputs'),
]
test_pipeline = [_base_.test_pipeline[0], stretch, *_base_.test_pipeline[2:]]
# mmdet's default would flip the ground truth with the first view, and VOCMetric scores against that.
flips = [dict(type='RandomFlip', prob=prob) for prob in (0.0, 1.0)]
pack = dict(test_pipeline[-1], meta_keys=(*test_pipeline[-1].meta_keys, 'flip', 'flip_direction'))
tta_pipeline = [*test_pipeline[:-1], dict(type='TestTimeAug', transforms=[flips, [pack]])]
years = _base_.train_dataloader.dataset.dataset  # without the stock three repeats
train_dataloader = dict(
    batch_size=64,
    batch_sampler=None,
    dataset=dict(
        years, _delete_=True, datasets=[dict(year, pipeline=train_pipeline, filter_cfg=None) for year in years.datasets]
    ),
)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

train_cfg = dict(type='EpochBasedTrainLoop', max_epochs=135, val_interval=5)
val_cfg = dict(type='ValLoop')
test_cfg = dict(type='TestLoop')
optim_wrapper = dict(
    type='OptimWrapper',
    optimizer=dict(type='SGD', lr=0.01, momentum=0.9, weight_decay=5e-4),
    clip_grad=dict(max_norm=10),  # the network has no norms
)
param_scheduler = [
    dict(type='LinearLR', start_factor=0.1, end=3, convert_to_iter_based=True),
    dict(type='MultiStepLR', milestones=[75, 105], gamma=0.1),
]
auto_scale_lr = dict(enable=False, base_batch_size=64)
default_hooks = dict(checkpoint=dict(max_keep_ckpts=2))
