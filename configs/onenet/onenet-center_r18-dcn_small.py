_base_ = 'onenet-center_r18_small.py'

model = dict(neck=dict(use_dcn=True))
