_base_ = ['mmdet::fcos/fcos_r50-caffe_fpn_gn-head_1x_coco.py', '../_base_/plugin.py']

__import__('afplugins').use_safe_parts(_base_)

model = dict(
    bbox_head=dict(_delete_=True, type='OTAHead', num_classes=80, in_channels=256, strides=[8, 16, 32, 64, 128]),
    test_cfg=dict(nms_pre=5000, nms=dict(iou_threshold=0.6)),
)
optim_wrapper = dict(paramwise_cfg=None)  # biases train like the weights
