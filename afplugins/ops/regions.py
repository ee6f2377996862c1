"""Which of P points lie in a region of each box: (B, G, 4) and (P, 2) give a (B, G, P) mask."""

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
