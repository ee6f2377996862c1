"""Objects are learnt 32 pixels high, and the pyramid finds those from 17 to 480."""

_base_ = ['../_base_/r18.py', '../_base_/small.py']

model = dict(
    type='DenseBox',
    scales=[2 ** (-3.6 + 0.3 * step) for step in range(15)],
    size_divisor=16,
    backbone=dict(num_stages=3, strides=(1, 2, 2), dilations=(1, 1, 1), out_indices=(0, 1, 2), norm_eval=False),
    neck=dict(type='UpsampleConcat'),
    bbox_head=dict(
        type='DenseBoxHead',
        num_classes=80,
        in_channels=448,
        feat_channels=96,
        object_height=32,
        dropout=0,
        init_cfg=dict(type='Normal', layer='Conv2d', std=0.01),
    ),
    test_cfg=dict(score_thr=0.1, nms_pre=5000, nms=dict(type='nms', iou_threshold=0.5), max_per_img=100),
)

train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='DenseBoxPatch', size=128, object_height=32, shift=16, object_prob=0.7, zoom_range=(0.125, 1.5)),
    dict(type='PackDetInputs'),
]
train_dataloader = dict(batch_size=16, batch_sampler=None, dataset=dict(pipeline=train_pipeline))
optim_wrapper = dict(optimizer=dict(lr=1e-3))
auto_scale_lr = dict(base_batch_size=16)
