_base_ = '../_base_/paper_onenet.py'

model = dict(
    backbone=dict(frozen_stages=-1, norm_eval=False, init_cfg=dict(checkpoint='hf://timm/resnet18.tv_in1k')),
    neck=dict(type='OneNetNeck', in_channels=[64, 128, 256, 512]),
    bbox_head=dict(type='OneNetCenterHead', num_classes=80, in_channels=64, feat_channels=64),
)

resize = dict(
    type='RandomChoiceResize',
    resize_type='SafeResize',
    scales=[(853, side) for side in range(416, 513, 32)],
    keep_ratio=True,
)
train_dataloader = dict(
    batch_size=8,  # on each of 8 GPUs
    dataset=dict(pipeline=[*_base_.before_resize, resize, dict(type='PackDetInputs')]),
)
test_pipeline = _base_.test_pipeline
test_pipeline[1].scale = (853, 512)
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

optim_wrapper = dict(optimizer=dict(lr=5e-5))
auto_scale_lr = dict(enable=False, base_batch_size=64)
