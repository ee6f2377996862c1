"""Shapes made from extreme points, which are (..., 4, 2): top, left, bottom, right, each x then y."""

from collections.abc import Sequence

import torch
from torch import Tensor


def extreme_points_to_boxes(points: Tensor) -> Tensor:
    return torch.stack([points[..., 1, 0], points[..., 0, 1], points[..., 3, 0], points[..., 2, 1]], dim=-1)


def octagons(points: Tensor) -> Tensor:
    """(..., 8, 2) vertices: each point grows into a quarter of its box side, cut at the corners."""
    x1, y1, x2, y2 = extreme_points_to_boxes(points).unbind(dim=-1)
    top, left, bottom, right = points[..., 0, 0], points[..., 1, 1], points[..., 2, 0], points[..., 3, 1]
    dx, dy = (x2 - x1) / 8, (y2 - y1) / 8
    vertices = [
        *((top + dx).minimum(x2), y1, (top - dx).maximum(x1), y1),
        *(x1, (left - dy).maximum(y1), x1, (left + dy).minimum(y2)),
        *((bottom - dx).maximum(x1), y2, (bottom + dx).minimum(x2), y2),
        *(x2, (right + dy).minimum(y2), x2, (right - dy).maximum(y1)),
    ]
    return torch.stack(vertices, dim=-1).unflatten(-1, (8, 2))


def flip_extreme_points(points: Tensor, image_shape: Sequence[int], direction: str) -> Tensor:
    """Mirror the points in an image of (height, width). Opposite points trade places."""
    x, y = points.unbind(dim=-1)
    if direction in ('horizontal', 'diagonal'):
        x, y = image_shape[1] - x[..., [0, 3, 2, 1]], y[..., [0, 3, 2, 1]]
    if direction in ('vertical', 'diagonal'):
        x, y = x[..., [2, 1, 0, 3]], image_shape[0] - y[..., [2, 1, 0, 3]]
    return torch.stack([x, y], dim=-1)


def side_midpoints(boxes: Tensor) -> Tensor:
    """Stand-ins for the extreme points of objects that have only a (..., 4) box."""
    x1, y1, x2, y2 = boxes.unbind(dim=-1)
    x, y = (x1 + x2) / 2, (y1 + y2) / 2
    return torch.stack([x, y1, x1, y, x, y2, x2, y], dim=-1).unflatten(-1, (4, 2))
