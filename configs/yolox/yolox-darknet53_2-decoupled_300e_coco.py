_base_ = 'yolox-darknet53_1-coupled_300e_coco.py'

model = dict(neck=dict(stem_channels=256), bbox_head=dict(type='AnchorYOLOXHead', in_channels=256, feat_channels=256))
