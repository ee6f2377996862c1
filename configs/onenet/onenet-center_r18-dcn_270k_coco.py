_base_ = 'onenet-center_r18_270k_coco.py'

model = dict(neck=dict(use_dcn=True))
