_base_ = ['mmdet::retinanet/retinanet_r50_fpn_1x_coco.py', '../_base_/plugin.py']

__import__('afplugins').use_safe_parts(_base_)

model = dict(
    backbone=dict(init_cfg=dict(checkpoint='hf://timm/resnet50.tv_in1k')),
    bbox_head=dict(type='JointFSAFHead', loss_cls=dict(type='LeanFocalLoss', use_sigmoid=True)),
    test_cfg=dict(nms_pre=3000),
)
optim_wrapper = dict(clip_grad=dict(max_norm=10))  # as for mmdet's FSAF
