"""mmdet's CenterNet recipe, with backbone weights that need no torchvision."""

_base_ = ['mmdet::centernet/centernet_r18-dcnv2_8xb16-crop512-140e_coco.py', '../_base_/plugin.py']

__import__('afplugins').use_safe_parts(_base_)

model = dict(backbone=dict(init_cfg=dict(checkpoint='hf://timm/resnet18.a1_in1k')))

# mmdet runs 28 epochs of five repeats. Without the wrapper, a child config sets its data as for any model.
train_dataloader = dict(dataset=dict(_base_.train_dataloader.dataset.dataset, _delete_=True))
train_cfg = dict(max_epochs=140, val_interval=5)
default_hooks = dict(checkpoint=dict(interval=5))
param_scheduler = [
    dict(type='LinearLR', start_factor=0.001, by_epoch=False, begin=0, end=1000),
    dict(type='MultiStepLR', begin=0, end=140, by_epoch=True, milestones=[90, 120], gamma=0.1),
]
