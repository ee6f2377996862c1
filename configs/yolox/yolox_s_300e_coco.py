"""mmdet's YOLOX-s recipe. The assigner gives the stock one's result in less time."""

_base_ = ['mmdet::yolox/yolox_s_8xb8-300e_coco.py', '../_base_/plugin.py']

__import__('afplugins').use_safe_parts(_base_)

model = dict(train_cfg=dict(assigner=dict(type='LeanSimOTAAssigner')))
