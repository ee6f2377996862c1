_base_ = 'pss-fcos_r50-caffe_fpn_ms-3x_coco.py'

model = dict(backbone=dict(depth=101, init_cfg=dict(checkpoint='open-mmlab://detectron/resnet101_caffe')))
