"""mmdet's RepPoints recipe, with backbone weights that need no torchvision."""

_base_ = ['mmdet::reppoints/reppoints-moment_r50_fpn-gn_head-gn_1x_coco.py', '../_base_/plugin.py']

__import__('afplugins').use_safe_parts(_base_)

model = dict(backbone=dict(init_cfg=dict(checkpoint='hf://timm/resnet50.tv_in1k')))
