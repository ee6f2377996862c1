_base_ = '../_base_/small_dense.py'

model = dict(
    type='FCOS',
    bbox_head=dict(type='OTAHead', norm_cfg=dict(type='GN', num_groups=3), strides=[8, 16, 32, 64, 128]),
)
