"""The peaks of an edge-aggregated heatmap, found without aggregating the lines that cannot hold one."""

import torch
import torch.nn.functional as F
from torch import Tensor

from afplugins.ops.aggregation import aggregate_edges
from afplugins.ops.peaks import Peaks

_ROUNDING = 1e-5  # slack for bounds that are summed in another order than the scores
_LONG_RUN = 8  # steps; a power of two


def _has_long_run(lines: Tensor) -> Tensor:
    """Whether each line, along the last axis, never falls or never rises for ``_LONG_RUN`` steps in a row."""
    if lines.size(-1) <= _LONG_RUN:
        return lines.new_zeros(lines.shape[:-1], dtype=torch.bool)
    found = []
    for monotone in (lines[..., 1:] >= lines[..., :-1], lines[..., 1:] <= lines[..., :-1]):
        monotone, length = monotone.view(torch.uint8), 1
        while length < _LONG_RUN:
            monotone, length = monotone[..., length:] & monotone[..., :-length], 2 * length
        found.append(monotone.amax(dim=-1))
    return (found[0] | found[1]).bool()


def edge_peaks(logits: Tensor, vertical: bool, k: int, weight: float, threshold: float) -> Peaks:
    """The ``k`` best 3×3 maxima that reach ``threshold`` in a (C, H, W) map, after sigmoid and aggregation.

    Scores are cut to 1, but only after ranking.
    """
    lines = logits.float().sigmoid()
    along = -2 if vertical else -1
    # No cell gathers more than `weight` times the rest of its line.
    tallest = lines.amax(dim=along)  # (C, lines)
    reaches = max(1 - weight, 0) * tallest + weight * lines.sum(dim=along) >= threshold - _ROUNDING
    if reaches.float().mean() > 0.1:  # as under a noisy background, whose runs are too short to gather much
        gathers_little = tallest * (1 + 2 * (_LONG_RUN - 1) * weight) < threshold - _ROUNDING
        reaches &= ~gathers_little | _has_long_run(lines.movedim(along, -1))
    ids, num_lines = reaches.flatten().nonzero()[:, 0], reaches.size(1)
    scores = aggregate_edges(lines.movedim(along, -1)[ids // num_lines, ids % num_lines], weight=weight)  # (N, cells)

    # A dropped line is under the threshold, so it beats no peak and can count as zero.
    padded = F.pad(scores, (1, 1, 1, 1))
    best_of_three = padded[:, :-2].maximum(padded[:, 1:-1]).maximum(padded[:, 2:])  # (N + 2, cells)
    follows = ((ids.diff() == 1) & (ids[1:] % num_lines > 0))[:, None]  # next line of the same class
    rivals = best_of_three[1:-1].clamp(min=threshold)
    rivals[1:] = rivals[1:].maximum(best_of_three[1:-2] * follows)
    rivals[:-1] = rivals[:-1].maximum(best_of_three[2:-1] * follows)
    row, cell = (scores >= rivals).nonzero().unbind(dim=1)

    best, order = scores[row, cell].topk(min(k, len(row)))
    ids, cell = ids[row[order]], cell[order]
    x, y = (ids % num_lines, cell) if vertical else (cell, ids % num_lines)
    return Peaks(best.clamp(max=1), ids // num_lines, x, y)
