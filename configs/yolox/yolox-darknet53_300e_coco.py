"""SimOTA: the released model."""

_base_ = 'yolox-darknet53_5-3x3_300e_coco.py'

model = dict(train_cfg=dict(assigner=dict(_delete_=True, type='LeanSimOTAAssigner')))
