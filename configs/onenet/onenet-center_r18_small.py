_base_ = ['../_base_/r18.py', '../_base_/small.py']

model = dict(
    type='SingleStageDetector',
    backbone=dict(norm_eval=False),
    neck=dict(type='OneNetNeck', in_channels=[64, 128, 256, 512], widths=[96, 64, 32]),
    # A short run cannot grow the weights that distances in single pixels need.
    bbox_head=dict(type='OneNetCenterHead', num_classes=80, in_channels=32, feat_channels=32, distance_unit=16),
    test_cfg=dict(max_per_img=100, nms=dict(type='nms', iou_threshold=0.5)),  # NMS runs only with with_nms=True
)

# As for the other small models on one map, the new layers learn faster than the pretrained ones.
optim_wrapper = dict(optimizer=dict(lr=4e-3), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.125))))
