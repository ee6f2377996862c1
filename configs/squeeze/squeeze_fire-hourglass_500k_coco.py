_base_ = '../_base_/paper_keypoint.py'

model = dict(
    type='KeypointDetector',
    backbone=dict(type='FireHourglassNet'),
    bbox_head=dict(type='CornerPairHead', num_classes=80, in_channels=256, num_stacks=2, kernel_size=1),
    test_cfg=dict(k=20, num_dets=100, max_per_img=100),
)
train_dataloader = dict(batch_size=11)  # on each of five GPUs
auto_scale_lr = dict(base_batch_size=55)
