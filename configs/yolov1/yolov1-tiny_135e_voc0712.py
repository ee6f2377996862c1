"""Fast YOLO, as its released configuration has it."""

_base_ = 'yolov1_135e_voc0712.py'

model = dict(backbone=dict(arch='tiny', norm_cfg=dict(type='BN')), bbox_head=dict(in_channels=256, hidden_channels=()))
