_base_ = '../fcos/fcos_r18_fpn_small.py'

model = dict(
    bbox_head=dict(
        type='PSSHead',
        selector=dict(type='ScoreAwareSelector', cue_gain=20),
        center_radius=1.5,
        # Harder on weak duplicates than the usual focal loss, which in a short run leaves them above faint objects.
        loss_pss=dict(alpha=0.1, loss_weight=2.0),
    ),
    test_cfg=dict(_delete_=True, max_per_img=100),
)
