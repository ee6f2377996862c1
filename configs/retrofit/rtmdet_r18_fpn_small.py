_base_ = '../_base_/small_dense.py'

model = dict(
    type='RTMDet',
    neck=dict(num_outs=3),
    bbox_head=dict(
        type='RTMDetSepBNHead',
        norm_cfg=dict(type='BN'),
        act_cfg=dict(type='SiLU'),
        exp_on_reg=True,
        with_objectness=False,
        anchor_generator=dict(type='MlvlPointGenerator', offset=0, strides=[8, 16, 32]),
        bbox_coder=dict(type='DistancePointBBoxCoder'),
        loss_cls=dict(type='QualityFocalLoss', use_sigmoid=True),
        loss_bbox=dict(type='GIoULoss', loss_weight=2.0),
    ),
    train_cfg=dict(assigner=dict(type='DynamicSoftLabelAssigner', topk=13), allowed_border=-1, pos_weight=-1),
    test_cfg=dict(score_thr=0.001, nms=dict(iou_threshold=0.65)),
)
