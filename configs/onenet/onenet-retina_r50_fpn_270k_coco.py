_base_ = 'onenet-fcos_r50_fpn_270k_coco.py'

model = dict(
    bbox_head=dict(
        _delete_=True,
        type='OneNetRetinaHead',
        num_classes=80,
        in_channels=256,
        anchor_generator=dict(
            type='AnchorGenerator',
            octave_base_scale=4,
            scales_per_octave=3,
            ratios=[0.5, 1.0, 2.0],
            strides=[8, 16, 32, 64, 128],
            scale_major=False,
        ),
    )
)
