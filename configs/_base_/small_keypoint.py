"""Backbone, neck, input size and schedule of the small keypoint detectors."""

_base_ = ['r18.py', 'small.py']

# One map, 32 wide at stride 4. Unlike CTResNetNeck, this stock neck has skip connections.
model = dict(
    neck=[
        dict(type='YOLOV3Neck', num_scales=4, in_channels=[512, 256, 128, 64], out_channels=[128, 96, 64, 32]),
        dict(type='PickLevel', index=-1),
    ]
)

augmentation = [
    dict(
        type='RandomChoice',
        transforms=[dict(type='ResizeToFit', long_side=side) for side in range(256, 385, 16)],
    ),
    dict(type='RandomCrop', crop_size=(320, 320), allow_negative_crop=True),
    dict(type='RandomFlip', prob=0.5),
]
train_pipeline = [
    dict(type='LoadImageFromFile'),
    dict(type='LoadAnnotations', with_bbox=True),
    *augmentation,
    # A crop can leave a sliver whose centre rounds to the edge, which mmdet's CenterNetHead indexes past.
    dict(type='FilterAnnotations', min_gt_bbox_wh=(0.01, 0.01), keep_empty=False),
    dict(type='PackDetInputs'),
]
# Stock keypoint heads need the `border` that this records.
canvas = dict(
    type='RandomCenterCropPad',
    ratios=None,
    border=None,
    mean=_base_.model.data_preprocessor.mean,
    std=[1, 1, 1],
    to_rgb=True,
    test_mode=True,
    test_pad_mode=['size_divisor', 32],
)
pack = dict(
    type='PackDetInputs',
    meta_keys=(
        'img_id',
        'img_path',
        'ori_shape',
        'img_shape',
        'scale_factor',
        'border',
        'flip',
        'flip_direction',
    ),
)
test_pipeline = [
    dict(type='LoadImageFromFile', to_float32=True),
    dict(type='ResizeToFit', long_side=320),
    canvas,
    dict(type='LoadAnnotations', with_bbox=True),
    pack,
]
tta_pipeline = [
    dict(type='LoadImageFromFile', to_float32=True),
    dict(
        type='TestTimeAug',
        transforms=[
            [dict(type='ResizeToFit', long_side=320)],
            [dict(type='RandomFlip', prob=0.0), dict(type='RandomFlip', prob=1.0)],
            [canvas],
            [dict(type='LoadAnnotations', with_bbox=True)],
            [pack],
        ],
    ),
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(pipeline=test_pipeline))
test_dataloader = val_dataloader

# The new layers learn faster than the pretrained ones.
optim_wrapper = dict(optimizer=dict(lr=2e-3), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.2))))
