"""Train only the selector, for 12 epochs, on a frozen ATSS. Set load_from to that detector."""

_base_ = 'pss-atss_r50-caffe_fpn_ms-1x_coco.py'

load_from = 'work_dirs/atss_r50-caffe_fpn_ms-3x_coco/epoch_36.pth'
custom_hooks = [dict(type='StopGradHook', regime='two_step')]
