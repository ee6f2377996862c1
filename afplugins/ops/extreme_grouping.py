"""ExtremeNet's centre grouping: four extreme points make a box if the centre map agrees."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from afplugins.ops.edge_peaks import edge_peaks
from afplugins.ops.peaks import Peaks

# Quadruples scored at once. This bounds the memory, and keeps the work in cache.
_CHUNK = 2**18


class _Spans(NamedTuple):
    """The N valid pairs of opposite peaks: top with bottom, or left with right."""

    peaks: Tensor  # (N, 2) indices
    labels: Tensor
    scores: Tensor  # the sum of the two
    start: Tensor  # along the pair's axis: the top's y, or the left's x
    end: Tensor
    across_min: Tensor  # the range of the two points on the other axis
    across_max: Tensor


def _spans(first: Peaks, second: Peaks, along: str, across: str) -> _Spans:
    start, end = getattr(first, along), getattr(second, along)
    pairs = ((first.labels[:, None] == second.labels) & (start[:, None] <= end)).nonzero()
    i, j = pairs.unbind(dim=1)
    low, high = torch.stack([getattr(first, across)[i], getattr(second, across)[j]]).int().aminmax(dim=0)
    return _Spans(pairs, first.labels[i], first.scores[i] + second.scores[j], start[i].int(), end[j].int(), low, high)


def group_extreme_points(
    peaks: Sequence[Peaks], center_logits: Tensor, center_threshold: float, num_dets: int
) -> tuple[Tensor, Tensor]:
    """Return the scores (N,) and the indices into the t, l, b, r peaks (N, 4) of the best quadruples.

    A quadruple is a vertical span and a horizontal one. The first fixes the centre's row and the
    second its column, so the K⁴ enumeration becomes a table of the spans that are valid at all.
    """
    top, left, bottom, right = peaks
    vertical, wide = _spans(top, bottom, 'y', 'x'), _spans(left, right, 'x', 'y')
    center_x = (wide.start + wide.end).long() // 2
    scores, cells = vertical.scores[:0], wide.labels.new_zeros(0, 2)
    step = max(_CHUNK // max(len(center_x), center_logits.size(-1)), 1)
    for first in range(0, len(vertical.labels), step):
        tall = _Spans(*(field[first : first + step, None] for field in vertical))
        center_rows = center_logits[tall.labels[:, 0], (tall.start + tall.end)[:, 0] // 2]
        center = center_rows.float().sigmoid().index_select(1, center_x)  # (tall, wide)
        valid = (center >= center_threshold) & (tall.labels == wide.labels)
        valid &= (tall.start <= wide.across_min) & (wide.across_max <= tall.end)
        valid &= (wide.start <= tall.across_min) & (tall.across_max <= wide.end)
        table = (tall.scores + wide.scores).add_(center, alpha=2).div_(6)
        if len(scores) == num_dets:
            valid &= table > scores[-1]
        found = valid.nonzero()
        scores = torch.cat([scores, table[found[:, 0], found[:, 1]]])
        found[:, 0] += first
        scores, order = scores.topk(min(num_dets, len(scores)))
        cells = torch.cat([cells, found])[order]
    return scores, torch.stack([vertical.peaks[cells[:, 0]], wide.peaks[cells[:, 1]]], dim=-1).flatten(1)


@torch.no_grad()
def extreme_decode(
    heatmaps: Sequence[Tensor],
    offsets: Sequence[Tensor],
    k: int = 40,
    num_dets: int = 1000,
    aggregation: float = 0.1,
    peak_threshold: float = 0.1,
    center_threshold: float = 0.1,
) -> list[Tensor]:
    """Decode ExtremeNet's outputs into the valid rows of the full enumeration, for each image.

    ``heatmaps`` are five (B, C, H, W) logit maps (top, left, bottom, right, centre), and
    ``offsets`` four (B, 2, H, W) maps. Each result is (N, 14), best first, in map cells: the box,
    the score, (x, y) of the top, left, bottom and right points, and the class.
    """
    if len(heatmaps) != 5 or len(offsets) != 4:
        raise ValueError(f'Expected 5 heatmaps and 4 offset maps, not {len(heatmaps)} and {len(offsets)}.')
    results = []
    # Image by image, because the number of peaks, and so every later shape, depends on the image.
    for (*sides, center), shifts in zip(zip(*heatmaps), zip(*offsets)):
        peaks = [edge_peaks(side, index % 2 == 1, k, aggregation, peak_threshold) for index, side in enumerate(sides)]
        scores, chosen = group_extreme_points(peaks, center, center_threshold, num_dets)
        top, left, bottom, right = (
            (torch.stack([side.x, side.y]) + shift[:, side.y, side.x].float())[:, index]  # (2, N)
            for side, shift, index in zip(peaks, shifts, chosen.T)
        )
        box = left[0], top[1], right[0], bottom[1]
        results.append(
            torch.stack([*box, scores, *top, *left, *bottom, *right, peaks[0].labels[chosen[:, 0]].float()], dim=1)
        )
    return results
