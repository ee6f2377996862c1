_base_ = 'onenet-center_r18_270k_coco.py'

model = dict(
    backbone=dict(depth=50, init_cfg=dict(checkpoint='hf://timm/resnet50.tv_in1k')),
    neck=dict(in_channels=[256, 512, 1024, 2048]),
)
