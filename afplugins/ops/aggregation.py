"""ExtremeNet's edge aggregation: a cell collects the scores that fall away from it along a line."""

import torch
from torch import Tensor


def _uphill_sum(scores: Tensor) -> Tensor:
    """Sum the non-decreasing run that leads up to each entry of the last axis, without the entry."""
    drops = scores < scores.roll(1, dims=-1)  # column 0 starts a run either way
    before = torch.nn.functional.pad(scores[..., :-1], (1, 0)).cumsum(dim=-1)
    # Prefix sums of scores never fall, so the latest run's start holds the largest so far.
    return before - (before * drops).cummax(dim=-1).values


def aggregate_edges(scores: Tensor, dim: int = -1, weight: float = 0.1) -> Tensor:
    """Add ``weight`` times the monotone runs on both sides of each cell, along ``dim``.

    Scores must not be negative. Ties continue a run, and the result may exceed 1.
    """
    # Prefix sums are subtracted, which half precision cannot afford.
    lines = scores.movedim(dim, -1).to(torch.promote_types(scores.dtype, torch.float32))
    runs = _uphill_sum(lines) + _uphill_sum(lines.flip(-1)).flip(-1)
    return (lines + weight * runs).movedim(-1, dim).to(scores.dtype)
