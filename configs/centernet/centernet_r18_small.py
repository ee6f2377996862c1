_base_ = '../_base_/small_keypoint.py'

model = dict(
    type='CenterNet',
    bbox_head=dict(type='SafeCenterNetHead', num_classes=80, in_channels=32, feat_channels=32),
    test_cfg=dict(topk=100, local_maximum_kernel=3, max_per_img=100),
)
tta_model = dict(type='DetTTAModel', tta_cfg=dict(nms=dict(type='nms', iou_threshold=0.5), max_per_img=100))
