_base_ = '../_base_/small_dense.py'

model = dict(
    type='YOLOX',
    neck=dict(num_outs=3),
    bbox_head=dict(type='YOLOXHead'),
    train_cfg=dict(assigner=dict(type='LeanSimOTAAssigner', center_radius=2.5)),
    test_cfg=dict(score_thr=0.01, nms=dict(iou_threshold=0.65)),
)
