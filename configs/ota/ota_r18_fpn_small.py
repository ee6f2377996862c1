_base_ = '../_base_/small_dense.py'

normal = dict(type='Normal', std=0.01)
model = dict(
    type='FCOS',
    bbox_head=dict(
        type='OTAHead',
        norm_cfg=dict(type='GN', num_groups=3),
        strides=[8, 16, 32, 64, 128],
        # An object gets as many positives as its IoUs sum to, so a short run cannot start from empty boxes.
        init_cfg=dict(
            normal,
            layer='Conv2d',
            override=[dict(normal, name='conv_cls', bias_prob=0.01), dict(normal, name='conv_reg', bias=1)],
        ),
    ),
)
