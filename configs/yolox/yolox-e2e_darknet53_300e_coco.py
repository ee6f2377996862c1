_base_ = 'yolox-darknet53_300e_coco.py'

model = dict(
    bbox_head=dict(
        type='YOLOXPSSHead',
        selector=dict(type='PerLevelSelector', num_levels=3, norm_cfg=_base_.model.bbox_head.norm_cfg),
        center_radius=2.5,  # SimOTA's
    ),
    test_cfg=dict(score_thr=0, max_per_img=100),  # NMS runs only with with_nms=True
)
