_base_ = 'yolox-darknet_r18_small.py'

model = dict(
    bbox_head=dict(
        type='YOLOXPSSHead',
        selector=dict(type='PeakSelector'),
        center_radius=2.5,  # SimOTA's
        loss_pss=dict(alpha=0.1, loss_weight=2.0),
    ),
    test_cfg=dict(score_thr=0),  # NMS runs only with with_nms=True
)
