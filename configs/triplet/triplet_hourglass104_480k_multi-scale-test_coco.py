"""The authors' multi-scale test protocol, under --tta. Scale 1 comes first, because it gives the centres."""

_base_ = 'triplet_hourglass104_480k_coco.py'

tta_model = dict(tta_cfg=dict(merge_boxes=True))
tta_pipeline = _base_.tta_pipeline
tta_pipeline[1]['transforms'][0] = [
    dict(type='ResizeToFit', long_side=int(1023 * scale), max_zoom=scale) for scale in (1, 0.6, 1.2, 1.5, 1.8)
]
