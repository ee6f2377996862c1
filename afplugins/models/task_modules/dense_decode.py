"""From dense scores and boxes to detections: the one decode of every dense head of ours."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.suppression import suppress
from afplugins.ops.ranking import Activation

DEFAULTS: dict = dict(
    max_per_img=100,
    score_thr=0,
    min_bbox_size=0,
    multi_label=True,
    # Heads inherit `nms` from stock configs, so its presence alone asks for nothing.
    with_nms=False,
    nms=dict(type='nms', iou_threshold=0.6),
    nms_pre=1000,
)


class Candidates(NamedTuple):
    """N locations of each image. Their scores are ``activation(logits) * factors``, as a rule with a sigmoid."""

    logits: Tensor  # (B, N, C)
    factors: Tensor  # (B, N)
    boxes: Tensor  # (B, N, 4), in input pixels

    def at(self, locations: Tensor) -> 'Candidates':
        """Only these (B, K) of them."""
        logits, boxes = ops.rows_at(self.logits, locations), ops.rows_at(self.boxes, locations)
        return Candidates(logits, self.factors.gather(1, locations), boxes)


class Detections(NamedTuple):
    """K rows for each image, best first. A row that a threshold cut has the score 0."""

    boxes: Tensor  # (B, K, 4)
    scores: Tensor  # (B, K)
    labels: Tensor  # (B, K)

    def to_instances(self) -> list[InstanceData]:
        """Each image's rows, less those that were cut."""
        return [
            InstanceData(bboxes=boxes, scores=scores, labels=labels)[scores > 0] for boxes, scores, labels in zip(*self)
        ]


def count_before_nms(test_cfg: dict | None) -> int:
    """How many scores of an image can reach the NMS; -1 for all."""
    return (test_cfg or {}).get('nms_pre', DEFAULTS['nms_pre'])


def best_detections(
    found: Candidates, sizes: Tensor, zooms: Tensor | float, test_cfg: dict, activation: Activation = torch.sigmoid
) -> Detections:
    """Keep the best (location, class) pairs, in fixed shapes and with no wait for the device.

    Boxes are clipped to ``sizes`` and divided by ``zooms``, both x, y, x, y. ``test_cfg`` may set
    any key of ``DEFAULTS``; every cut applies to the full product.
    """
    cfg = {**DEFAULTS, **test_cfg}
    count = cfg['nms_pre'] if cfg['with_nms'] else cfg['max_per_img']
    top = ops.top_detections(found.logits, found.factors, count, cfg['multi_label'], activation)
    boxes = ops.rows_at(found.boxes, top.locations).clamp(min=0).minimum(sizes) / zooms
    shorter_side = (boxes[..., 2:] - boxes[..., :2]).amin(dim=-1)
    keep = (top.scores > cfg['score_thr']) & (shorter_side > cfg['min_bbox_size'])
    return Detections(boxes, top.scores * keep, top.labels)


def decode_candidates(
    found: Candidates, img_metas: list[dict], test_cfg: dict, rescale: bool, activation: Activation = torch.sigmoid
) -> list[InstanceData]:
    """``best_detections`` as mmdet's results, after NMS if ``test_cfg`` says ``with_nms=True``."""

    def per_image(pairs: list) -> Tensor:  # B (x, y) pairs as (B, 1, 4)
        return found.boxes.new_tensor(pairs).repeat(1, 2)[:, None]

    cfg = {**DEFAULTS, **test_cfg}
    sizes = per_image(list(map(_unpadded_size, img_metas)))
    zooms = per_image([meta['scale_factor'] for meta in img_metas]) if rescale else 1.0
    results = best_detections(found, sizes, zooms, cfg, activation).to_instances()
    return [suppress(result, cfg['nms'], cfg['max_per_img']) for result in results] if cfg['with_nms'] else results


def _unpadded_size(meta: dict) -> Sequence[float]:
    """Width and height in the input. mmcv's ``Pad`` counts its padding into ``img_shape``."""
    size = meta['img_shape'][1::-1]
    if meta.get('flip') or not {'ori_shape', 'scale_factor'} <= meta.keys():  # a flip may have moved the padding
        return size
    return [
        min(side, round(old * zoom)) for side, old, zoom in zip(size, meta['ori_shape'][1::-1], meta['scale_factor'])
    ]


def decode_with_nms(
    found: Candidates,
    img_metas: list[dict],
    test_cfg: dict | None,
    rescale: bool,
    activation: Activation = torch.sigmoid,
) -> list[InstanceData]:
    """For a head that needs NMS, and so gets it unless ``test_cfg`` says ``with_nms=False``."""
    return decode_candidates(found, img_metas, {'with_nms': True, **(test_cfg or {})}, rescale, activation)
