"""The authors' recipe. Their published test protocol adds a flipped view: pass --tta."""

_base_ = '../_base_/paper_keypoint.py'

model = dict(
    type='ExtremeNet',
    backbone=dict(type='HourglassNet', num_stacks=2),
    bbox_head=dict(type='ExtremeHead', num_classes=80, in_channels=256, num_stacks=2),
    test_cfg=dict(k=40, aggregation=0.1, suppress_ghosts=True, max_per_img=100),
)
# This trains from scratch. The authors start from their CornerNet's backbone, and report 2 AP more for it.

train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadExtremePoints'),
    *_base_.augmentation,
    dict(type='PackExtremeInputs'),
]
train_dataloader = dict(dataset=dict(type='ExtremePointDataset', pipeline=train_pipeline))
train_cfg = dict(max_iters=250_000)
param_scheduler = [dict(type='MultiStepLR', by_epoch=False, milestones=[200_000], gamma=0.1)]
auto_scale_lr = dict(base_batch_size=24)
