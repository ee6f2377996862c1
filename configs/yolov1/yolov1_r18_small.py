"""A 13×13 grid, and convolutions for the fully connected top, which a few hundred images cannot train."""

_base_ = ['../_base_/r18.py', '../_base_/small.py']

model = dict(
    type='SingleStageDetector',
    backbone=dict(norm_eval=False, out_indices=(3,)),
    bbox_head=dict(type='ConvYOLOv1Head', num_classes=80, in_channels=512, hidden_channels=(256,), dropout=0),
    test_cfg=dict(score_thr=0.001, nms=dict(type='nms', iou_threshold=0.5), max_per_img=100),
)

# Sizes are predicted as fractions of the input, so it has one size.
stretch = dict(type='Resize', scale=(416, 416))
train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations', with_bbox=True),
    stretch,
    dict(
        type='RandomAffine',
        max_rotate_degree=0,
        max_shear_degree=0,
        max_translate_ratio=0.05,
        scaling_ratio_range=(0.9, 1.1),
    ),
    dict(type='RandomFlip', prob=0.5),
    dict(type='PackDetInputs'),
]
test_pipeline = [_base_.test_pipeline[0], stretch, *_base_.test_pipeline[2:]]
train_dataloader = dict(batch_sampler=None, dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader
