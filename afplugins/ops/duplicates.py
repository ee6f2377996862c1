from typing import NamedTuple

import torch
from torch import Tensor

from afplugins.ops.costs import pairwise_iou


class Redundancy(NamedTuple):
    gaps: Tensor  # (F,) for each object that was found, its best score less its second best
    is_duplicate: Tensor  # (N,) whether a better detection is on the same object


def redundancy(
    boxes: Tensor, scores: Tensor, labels: Tensor, gt_boxes: Tensor, gt_labels: Tensor, iou_thr: float = 0.5
) -> Redundancy:
    """Of N detections, best first. Each is on the object of its class that it overlaps most, if by ``iou_thr``."""
    if len(boxes) == 0 or len(gt_boxes) == 0:
        return Redundancy(scores[:0], torch.zeros_like(scores, dtype=torch.bool))
    overlap, owner = (pairwise_iou(gt_boxes[None], boxes[None])[0] * (gt_labels[:, None] == labels)).max(dim=0)
    is_on = (owner == torch.arange(len(gt_boxes), device=owner.device)[:, None]) & (overlap >= iou_thr)  # (G, N)
    place = is_on.cumsum(dim=1) * is_on  # from 1, among the object's detections
    best, second = (((place == rank) * scores).sum(dim=1) for rank in (1, 2))
    return Redundancy((best - second)[is_on.any(dim=1)], (place > 1).any(dim=0))
