"""The authors' recipe. Their published test protocol adds a flipped view: pass --tta."""

_base_ = '../_base_/paper_keypoint.py'

model = dict(
    type='KeypointDetector',
    backbone=dict(type='HourglassNet', num_stacks=2),
    bbox_head=dict(type='TripletHead', num_classes=80, in_channels=256, num_stacks=2),
    test_cfg=dict(k=70, max_per_img=100),
)
train_cfg = dict(max_iters=480_000)
