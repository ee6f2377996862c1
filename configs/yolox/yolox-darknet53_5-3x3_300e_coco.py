_base_ = 'yolox-darknet53_4-anchor-free_300e_coco.py'

model = dict(train_cfg=dict(assigner=dict(reach=1)))
