"""Matching costs between G objects and P locations, laid out (B, G, P). None has a gradient.

Locations lie along the last axis and coordinates are handled one at a time, in place: that keeps
every pass contiguous, which is where the gain over mmdet's (P, G, 2) layout comes from.
"""

import torch
from torch import Tensor


def _coordinates(gt_boxes: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """(B, G, 4) and (B, P, 4) as (4, B, G, 1) and (4, B, 1, P)."""
    return gt_boxes.movedim(-1, 0)[..., None], boxes.movedim(-1, 0).contiguous()[..., None, :]


def class_rows(logits: Tensor, labels: Tensor) -> Tensor:
    """Of (B, P, C) logits, each location's for the class of each of (B, G) objects, in float32."""
    return logits.mT[torch.arange(len(logits), device=logits.device)[:, None], labels].float().contiguous()


@torch.no_grad()
def pairwise_iou(gt_boxes: Tensor, boxes: Tensor, generalized: bool = False, eps: float = 1e-6) -> Tensor:
    """IoU or GIoU, equal to mmdet's ``bbox_overlaps`` transposed."""
    gt, pred = _coordinates(gt_boxes, boxes)
    gt_w, gt_h = gt[2:] - gt[:2]
    pred_w, pred_h = pred[2:] - pred[:2]
    # Negative where the boxes lie apart.
    shared_w = torch.minimum(gt[2], pred[2]).sub_(torch.maximum(gt[0], pred[0]))
    shared_h = torch.minimum(gt[3], pred[3]).sub_(torch.maximum(gt[1], pred[1]))
    overlap = shared_w.relu().mul_(shared_h.relu())
    union = (gt_w * gt_h + pred_w * pred_h).sub_(overlap).clamp_(min=eps)
    iou = overlap.div_(union)
    if not generalized:
        return iou
    # A side of the enclosing box is the sum of the two sides less what they share.
    minus_w = shared_w.sub_(gt_w).sub_(pred_w).clamp_(max=0)
    minus_h = shared_h.sub_(gt_h).sub_(pred_h).clamp_(max=0)
    return iou.addcdiv_(union, minus_w.mul_(minus_h).clamp_(min=eps)).sub_(1)


@torch.no_grad()
def l1_cost(gt_boxes: Tensor, boxes: Tensor) -> Tensor:
    """Sum of the absolute differences of the four coordinates."""
    gt, pred = _coordinates(gt_boxes, boxes)
    total = (gt[0] - pred[0]).abs_()
    for axis in (1, 2, 3):
        total += (gt[axis] - pred[axis]).abs_()
    return total


@torch.no_grad()
def focal_cost(probabilities: Tensor, alpha: float = 0.25, gamma: float = 2, eps: float = 1e-12) -> Tensor:
    """The focal loss of calling each entry positive, less that of calling it negative."""
    miss = 1 - probabilities
    as_positive = (probabilities + eps).log_().mul_(miss.pow(gamma)).mul_(-alpha)
    return as_positive.addcmul_(miss.add_(eps).log_(), probabilities.pow(gamma), value=1 - alpha)


@torch.no_grad()
def quality(probabilities: Tensor, iou: Tensor, alpha: float = 0.8) -> Tensor:
    """The weighted geometric mean of score and overlap that PSS and DeFCN maximise."""
    return probabilities.pow(1 - alpha).mul_(iou.pow(alpha))
