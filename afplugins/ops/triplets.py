"""The steps that CenterNet (Keypoint Triplets) adds to corner pairs."""

import torch
from torch import Tensor

from afplugins.ops.costs import pairwise_iou


def central_region_scores(
    boxes: Tensor, scores: Tensor, labels: Tensor, centers: Tensor, large_area: float = 22500
) -> Tensor:
    """Rescore N boxes by the first centre of their class in their central region; -1 if there is none.

    ``centers`` is (M, 4): x, y, class, score. The region is the middle third of each side, or the
    middle fifth for a box above ``large_area``.
    """
    if len(centers) == 0:
        return torch.full_like(scores, -1)
    start, end = boxes[:, None, :2], boxes[:, None, 2:]
    n = torch.where((end - start).prod(dim=-1, keepdim=True) <= large_area, 3, 5)
    low, high = ((n + 1) * start + (n - 1) * end) / (2 * n), ((n - 1) * start + (n + 1) * end) / (2 * n)
    inside = ((low < centers[:, :2]) & (centers[:, :2] < high)).all(dim=-1) & (labels[:, None] == centers[:, 2])
    confirmed, first = inside.byte().max(dim=1)
    return ((2 * scores + centers[first, 3]) / 3).where(confirmed.bool(), -1)


def merge_picked_boxes(
    boxes: Tensor,
    scores: Tensor,
    labels: Tensor,
    corner_scores: Tensor,
    picked: Tensor,
    sigma: float = 0.5,
    min_score: float = 0.001,
) -> Tensor:
    """Move each box that Gaussian soft-NMS picked, in the order ``picked``, towards the boxes it lowered.

    Each corner becomes a mean of itself and those of the boxes still waiting, weighted by the
    (N, 2) corner scores and by the tenth power of the share of score that the pick took from them.
    """
    enclosing = torch.cat([boxes[:, :2], boxes[:, 2:] + 1], dim=1)[None]  # soft-NMS counts both end pixels
    overlap = pairwise_iou(enclosing[:, picked], enclosing)[0] * (labels[picked, None] == labels)  # (K, N)
    decay = torch.exp(-(overlap**2) / sigma)
    is_pick = picked[:, None] == torch.arange(len(boxes), device=boxes.device)
    waiting = (scores * decay.cumprod(dim=0) / decay >= min_score) & (is_pick.cumsum(dim=0) == 0)
    weights = (1 - decay) ** 10 * waiting + is_pick
    corner_scores = corner_scores.repeat_interleave(2, dim=1)
    return weights @ (boxes * corner_scores) / (weights @ corner_scores)
