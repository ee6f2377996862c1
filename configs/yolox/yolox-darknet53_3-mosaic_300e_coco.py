"""Mosaic and mixup, which the hook turns off for the last 15 epochs."""

_base_ = 'yolox-darknet53_2-decoupled_300e_coco.py'

train_dataloader = dict(dataset=dict(skip_type_keys=None))
custom_hooks = [_base_.mode_switch, *_base_.custom_hooks]
