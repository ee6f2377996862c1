"""The small config's head at FCOS's width, under the PSS paper's recipe."""

_base_ = 'pss-fcos_r50-caffe_fpn_ms-3x_coco.py'

model = dict(
    bbox_head=dict(
        type='FastPSSHead',
        center_radius=1.5,
        loss_pss=dict(alpha=0.1, loss_weight=2.0),
    )
)
