_base_ = '../_base_/paper_onenet.py'

model = dict(
    backbone=dict(
        depth=50,
        norm_cfg=dict(type='BN', requires_grad=False),
        init_cfg=dict(checkpoint='hf://timm/resnet50.tv_in1k'),
    ),
    neck=dict(
        type='FPN',
        in_channels=[256, 512, 1024, 2048],
        out_channels=256,
        start_level=1,
        add_extra_convs='on_input',
        num_outs=5,
        relu_before_extra_convs=True,
    ),
    bbox_head=dict(
        type='OneNetFCOSHead',
        num_classes=80,
        in_channels=256,
        norm_cfg=dict(type='GN', num_groups=32),
        strides=[8, 16, 32, 64, 128],
    ),
)

resize = dict(
    type='RandomChoiceResize',
    resize_type='SafeResize',
    scales=[(1500, side) for side in range(640, 897, 32)],
    keep_ratio=True,
)
train_dataloader = dict(
    batch_size=2,  # on each of 8 GPUs
    dataset=dict(pipeline=[*_base_.before_resize, resize, dict(type='PackDetInputs')]),
)

optim_wrapper = dict(optimizer=dict(lr=4e-5), clip_grad=dict(max_norm=1))
auto_scale_lr = dict(enable=False, base_batch_size=16)
