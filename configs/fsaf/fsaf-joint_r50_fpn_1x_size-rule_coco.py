"""The paper's baseline: an object's size chooses its level."""

_base_ = 'fsaf-joint_r50_fpn_1x_coco.py'

model = dict(train_cfg=dict(level_selector=dict(rule='size')))
