"""The roadmap's start: YOLOv3 with SPP, EMA, a cosine, the IoU loss and IoU-aware scores."""

_base_ = 'yolox_s_300e_coco.py'

anchors = [[(10, 13), (16, 30), (33, 23)], [(30, 61), (62, 45), (59, 119)], [(116, 90), (156, 198), (373, 326)]]
model = dict(
    data_preprocessor=dict(batch_augments=[dict(type='BatchSyncRandomResize', random_size_range=(448, 832))]),
    backbone=dict(_delete_=True, type='Darknet', norm_cfg=dict(type='BN', momentum=0.03, eps=0.001), norm_eval=False),
    neck=dict(_delete_=True, type='YOLOXDarknetNeck', stem_channels=None),
    bbox_head=dict(
        type='CoupledYOLOXHead',
        anchors=anchors,
        in_channels=[128, 256, 512],
        act_cfg=dict(type='LeakyReLU', negative_slope=0.1),
    ),
    train_cfg=dict(assigner=dict(_delete_=True, type='BestAnchorAssigner', anchors=anchors)),
)
train_dataloader = dict(dataset=dict(skip_type_keys=['Mosaic', 'RandomAffine', 'MixUp']))
mode_switch = _base_.custom_hooks[0]
custom_hooks = _base_.custom_hooks[1:]
