_base_ = 'pss-fcos_r18_fpn_small.py'

model = dict(
    bbox_head=dict(
        type='FastPSSHead',
        stacked_convs=4,
        norm_cfg=dict(_delete_=True, type='BN'),
        selector=dict(type='PeakSelector'),
    )
)
# Under Adam, a 1×1 predictor moves its output more slowly than FCOS's 3×3, which a short run cannot afford.
predictors = ('conv_cls', 'conv_reg', 'conv_centerness', 'scout_score')
optim_wrapper = dict(paramwise_cfg=dict(custom_keys={name: dict(lr_mult=3) for name in predictors}))
