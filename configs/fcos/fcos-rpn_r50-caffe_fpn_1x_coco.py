"""FCOS as a proposal network, scored by its recall. The same `rpn_head` and neck serve a two-stage detector."""

_base_ = ['mmdet::rpn/rpn_r50-caffe_fpn_1x_coco.py', '../_base_/plugin.py']

__import__('afplugins').use_safe_parts(_base_)

model = dict(
    neck=dict(start_level=1, add_extra_convs='on_output', relu_before_extra_convs=True),
    rpn_head=dict(
        _delete_=True,
        type='FCOSHead',
        num_classes=1,
        in_channels=256,
        strides=[8, 16, 32, 64, 128],
        center_sampling=True,
        norm_on_bbox=True,
        centerness_on_reg=True,
        loss_bbox=dict(type='GIoULoss'),
    ),
)
optim_wrapper = dict(optimizer=dict(lr=0.01), clip_grad=dict(max_norm=35))
val_evaluator = test_evaluator = dict(metric='proposal')  # mmdet's `proposal_fast` fails on today's NumPy
