"""Where CornerNet-Saccade looks next. Locations are (N, 4) rows: y, x, zoom, score."""

from collections.abc import Sequence

import torch
from torch import Tensor

from afplugins.ops.peaks import is_peak
from afplugins.ops.regions import box_centers
from afplugins.ops.windows import Windows

# For the three attention maps: the stride, the objects' longer side, and the zoom that a peak asks for.
ATTENTION_LEVELS = ((16, (96, 256), 1), (8, (32, 96), 2), (4, (0, 32), 4))


def attention_targets(boxes: Tensor, valid: Tensor, shapes: Sequence[Sequence[int]]) -> list[Tensor]:
    """A single 1 at the centre of each valid (B, G, 4) box, on the (B, 1, H, W) maps for its size."""
    longer, centers = (boxes[..., 2:] - boxes[..., :2]).amax(dim=-1), box_centers(boxes)
    targets = []
    for (stride, (low, high), _), (height, width) in zip(ATTENTION_LEVELS, shapes):
        x, y = (centers / stride).long().unbind(dim=-1)
        cells = y.clamp(0, height - 1) * width + x.clamp(0, width - 1)
        marks = (valid & (low <= longer) & (longer <= high)).float()
        target = boxes.new_zeros(len(boxes), height * width).scatter_reduce_(1, cells, marks, 'amax')
        targets.append(target.view(-1, 1, height, width))
    return targets


def attention_locations(
    attention: Sequence[Tensor], views: Windows, image_shape: Sequence[int], threshold: float = 0.3
) -> Tensor:
    """The peaks of three (V, 1, H, W) probability maps over V views, ordered by view, map, row and column."""
    locations, owners = [], []
    for maps, (stride, _, gain) in zip(attention, ATTENTION_LEVELS):
        view, _, y, x = (is_peak(maps) & (maps > threshold)).nonzero().unbind(dim=1)
        zooms = views.zooms[view]
        points = torch.stack([y, x], dim=1) * stride / zooms + views.origins[view]
        wanted = ((points >= 0) & (points < points.new_tensor(image_shape))).all(dim=1)
        wanted &= ((zooms <= 2) & (gain * zooms <= 4))[:, 0]
        locations.append(torch.cat([points, gain * zooms, maps[view, :, y, x]], dim=1)[wanted])
        owners.append(view[wanted])
    return torch.cat(locations)[torch.cat(owners).argsort(stable=True)]


def box_locations(boxes: Tensor) -> Tensor:
    """The centres of (N, 4) boxes, zoomed to the middle of their size class, with the score 1."""
    longer = (boxes[:, 2:] - boxes[:, :2]).amax(dim=1, keepdim=True).clamp(min=1)
    wanted = torch.where(longer > 96, 192, torch.where(longer > 32, 64, 24))
    return torch.cat([box_centers(boxes).flip(1), wanted / longer, torch.ones_like(longer)], dim=1)


def suppress_locations(locations: Tensor, limit: int, either_axis: bool = False, distance: float = 16) -> Tensor:
    """Keep up to ``limit`` locations, best first and later rows first among ties.

    A kept one removes those of a similar zoom within ``distance`` zoomed pixels on both axes. The
    authors' rule is ``either_axis``, by which objects in one row or column remove each other.
    """
    waiting = locations[locations[:, 3].argsort(stable=True).flip(0)]
    kept = [waiting[:0]]
    while len(waiting) > 0 and len(kept) <= limit:
        best, waiting = waiting[:1], waiting[1:]
        close = (waiting[:, :2] - best[:, :2]).abs() <= distance / best[:, 2:3]
        ratio = best[:, 2] / waiting[:, 2]
        waiting = waiting[~((close.any(dim=1) if either_axis else close.all(dim=1)) & (ratio >= 0.8) & (ratio <= 1.2))]
        kept.append(best)
    return torch.cat(kept)
