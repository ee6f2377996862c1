_base_ = 'onenet-center_r50_270k_coco.py'

model = dict(neck=dict(use_dcn=True))
