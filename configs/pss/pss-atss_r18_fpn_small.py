_base_ = '../atss/atss_r18_fpn_small.py'

model = dict(
    bbox_head=dict(type='ATSSPSSHead', selector=dict(type='ScoreAwareSelector'), center_radius=1.5),
    test_cfg=dict(_delete_=True, max_per_img=100),
)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(selector=dict(lr_mult=4))))
