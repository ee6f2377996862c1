_base_ = '../_base_/small_keypoint.py'

model = dict(
    type='CornerNet',
    bbox_head=dict(
        type='NarrowCornerHead',
        num_classes=80,
        in_channels=32,
        feat_channels=32,
        pool_channels=32,
        num_feat_levels=1,
        loss_embedding=dict(type='AssociativeEmbeddingLoss', pull_weight=1.0, push_weight=1.0),
    ),
    test_cfg=dict(
        corner_topk=100,
        local_maximum_kernel=3,
        distance_threshold=0.5,
        score_thr=0.05,
        max_per_img=100,
        nms=dict(type='soft_nms', iou_threshold=0.5, method='gaussian'),
    ),
)
tta_model = dict(type='DetTTAModel', tta_cfg=dict(nms=model['test_cfg']['nms'], max_per_img=100))
