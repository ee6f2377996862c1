"""Which of P points lie in a region of each box: (B, G, 4) and (P, 2) give a (B, G, P) mask."""

import torch
from torch import Tensor


def box_centers(boxes: Tensor) -> Tensor:
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def inside_boxes(boxes: Tensor, points: Tensor) -> Tensor:
    """Strictly inside, so a box of zero size holds no point."""
    x1, y1, x2, y2 = boxes[..., None].unbind(-2)
    x, y = points.T.contiguous()
    return (x1 < x) & (x < x2) & (y1 < y) & (y < y2)


def near_centers(boxes: Tensor, points: Tensor, radius: Tensor | float) -> Tensor:
    """Less than ``radius``, a number or one for each point, from the box's centre on both axes."""
    center_x, center_y = box_centers(boxes)[..., None].unbind(-2)
    x, y = points.T.contiguous()
    return ((x - center_x).abs_() < radius) & ((y - center_y).abs_() < radius)


def touching_cores(boxes: Tensor, points: Tensor, strides: Tensor, scale: float) -> Tensor:
    """The cell around the point, ``strides`` (P,) wide, overlaps the box shrunk to ``scale`` about its centre."""
    center_x, center_y = box_centers(boxes)[..., None].unbind(-2)
    half_width, half_height = ((boxes[..., 2:] - boxes[..., :2]) * scale / 2)[..., None].unbind(-2)
    x, y = points.T.contiguous()
    return ((x - center_x).abs_().sub_(half_width) < strides / 2) & (
        (y - center_y).abs_().sub_(half_height) < strides / 2
    )


def first_true(mask: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The indices (..., count) of each row's first true entries, and which of them exist."""
    seen = mask.cumsum(dim=-1, dtype=torch.int32)
    wanted = torch.arange(1, count + 1, dtype=torch.int32, device=mask.device).expand(*mask.shape[:-1], count)
    return torch.searchsorted(seen, wanted.contiguous()).clamp_(max=mask.size(-1) - 1), wanted <= seen[..., -1:]
