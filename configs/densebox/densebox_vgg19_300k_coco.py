"""The paper's network, patches, pyramid and rates. It trained on faces and cars; the length of the run is ours."""

_base_ = [
    'mmdet::_base_/datasets/coco_detection.py',
    'mmdet::_base_/default_runtime.py',
    '../_base_/r18.py',
    '../_base_/plugin.py',
]

__import__('afplugins').use_safe_parts(_base_)

model = dict(
    type='DenseBox',
    data_preprocessor=dict(pad_size_divisor=8),
    backbone=dict(
        _delete_=True, type='DenseBoxVGG', init_cfg=dict(type='Pretrained', checkpoint='hf://timm/vgg19.tv_in1k')
    ),
    neck=dict(type='UpsampleConcat'),
    bbox_head=dict(type='DenseBoxHead', num_classes=80, in_channels=768),
    test_cfg=dict(
        score_thr=0.1, multi_label=False, nms_pre=5000, nms=dict(type='nms', iou_threshold=0.5), max_per_img=100
    ),
)

train_pipeline = [dict(type='LoadImageFromFile'), dict(type='DenseBoxPatch'), dict(type='PackDetInputs')]
test_pipeline = [
    _base_.test_pipeline[0],
    dict(type='ResizeToFit', long_side=800, max_zoom=1),
    *_base_.test_pipeline[2:],
]
train_dataloader = dict(
    batch_size=10,
    sampler=dict(type='InfiniteSampler'),
    batch_sampler=None,
    dataset=dict(filter_cfg=None, pipeline=train_pipeline),
)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

train_cfg = dict(type='QuickResumeLoop', max_iters=300_000, val_interval=100_000)
val_cfg = dict(type='ValLoop')
test_cfg = dict(type='TestLoop')
optim_wrapper = dict(
    type='OptimWrapper',
    optimizer=dict(type='SGD', lr=1e-3, momentum=0.9, weight_decay=5e-4),
    clip_grad=dict(max_norm=10),  # the network has no norms
)
param_scheduler = [dict(type='StepLR', by_epoch=False, step_size=100_000, gamma=0.1)]
auto_scale_lr = dict(enable=False, base_batch_size=10)
default_hooks = dict(checkpoint=dict(by_epoch=False, interval=5000, max_keep_ckpts=3))
log_processor = dict(by_epoch=False)
