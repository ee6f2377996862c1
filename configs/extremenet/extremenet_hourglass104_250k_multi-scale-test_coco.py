"""The authors' multi-scale test protocol, under --tta: five scales, each flipped, and no ghost suppression."""

_base_ = 'extremenet_hourglass104_250k_coco.py'

tta_model = dict(tta_cfg=dict(suppress_ghosts=False))
tta_pipeline = _base_.tta_pipeline
tta_pipeline[1]['transforms'][0] = [
    dict(type='ResizeToFit', long_side=int(1023 * scale), max_zoom=scale) for scale in (0.5, 0.75, 1, 1.25, 1.5)
]
