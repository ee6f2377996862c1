_base_ = '../_base_/small_dense.py'

model = dict(
    type='VFNet',
    bbox_head=dict(
        type='VFNetHead',
        norm_cfg=dict(type='GN', num_groups=3),
        strides=[8, 16, 32, 64, 128],
    ),
    train_cfg=dict(assigner=dict(type='ATSSAssigner', topk=9), allowed_border=-1, pos_weight=-1),
)
