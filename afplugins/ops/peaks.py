"""Local maxima of heatmaps."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor


class Peaks(NamedTuple):
    """Each (..., K), best first."""

    scores: Tensor
    labels: Tensor
    x: Tensor
    y: Tensor


def is_peak(maps: Tensor) -> Tensor:
    """Whether each cell of (..., H, W) equals its 3×3 maximum. On a CPU this beats ``max_pool2d`` severalfold."""
    padded = F.pad(maps, (1, 1, 1, 1), value=-torch.inf)
    rows = padded[..., :-2].maximum(padded[..., 1:-1]).clamp_(min=padded[..., 2:])
    return maps >= rows[..., :-2, :].maximum(rows[..., 1:-1, :]).clamp_(min=rows[..., 2:, :])


def top_peaks(logits: Tensor, k: int) -> Peaks:
    """The best ``k`` peaks over all classes of (B, C, H, W), as probabilities; 0 marks a missing one."""
    height, width = logits.shape[2:]
    rows = logits.where(is_peak(logits), -torch.inf).flatten(1, 2)  # (B, C * H, W)
    # The k best cells lie in the k best rows.
    best_rows = rows.amax(dim=-1).topk(min(k, rows.size(1)), sorted=False).indices
    cells = rows.take_along_dim(best_rows[..., None], dim=1).flatten(1)
    best, index = cells.topk(min(k, cells.size(1)))
    row = best_rows.gather(1, index // width)
    return Peaks(best.float().sigmoid(), row // height, index % width, row % height)


def read_at(maps: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """The (B, K, C) values of (B, C, H, W) maps at (B, K) cells, in float32."""
    return maps.flatten(2).mT.take_along_dim((y * maps.size(-1) + x)[..., None], dim=1).float()


def refine(peaks: Peaks, offsets: Tensor) -> Tensor:
    """(B, K, 2): the peaks' cells plus the offsets that (B, 2, H, W) maps predict there."""
    return torch.stack([peaks.x, peaks.y], dim=-1) + read_at(offsets, peaks.x, peaks.y)
