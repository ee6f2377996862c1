"""Functions on a feature pyramid: a list of (B, C, H, W) maps, finest first."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def join_levels(maps: Sequence[Tensor]) -> Tensor:
    """The levels as (B, P, C), in the order of mmdet's priors."""
    rows = [level.permute(0, 2, 3, 1).flatten(1, 2) for level in maps]
    return torch.cat(rows, dim=1) if len(rows) > 1 else rows[0].contiguous()


def flatten_levels(maps: Sequence[Tensor]) -> Tensor:
    """``join_levels`` in float32, as losses and decoding need."""
    return join_levels(maps).float()


@torch.no_grad()
def best_scores(class_logits: Sequence[Tensor], factor_logits: Sequence[Tensor] | None) -> list[Tensor]:
    """(B, 1, H, W): each location's best class score, times its centerness or objectness if it has one."""
    scores = [classes.amax(dim=1, keepdim=True).float().sigmoid() for classes in class_logits]
    return scores if factor_logits is None else [best * f.float().sigmoid() for best, f in zip(scores, factor_logits)]


def peak_cues(scores: Sequence[Tensor], sharpness: float = 8) -> list[Tensor]:
    """Describe how each (B, 1, H, W) score stands among its neighbours, in three channels.

    They are the score; its ratio to its 3×3 maximum, raised to ``sharpness``; and the largest
    3×3 maximum at the same place on the two adjacent levels.
    """
    maxima = [F.max_pool2d(level, 3, stride=1, padding=1) for level in scores]
    cues = []
    for index, (level, maximum) in enumerate(zip(scores, maxima)):
        rival = torch.zeros_like(level)
        for adjacent in maxima[:index][-1:] + maxima[index + 1 :][:1]:
            rival = rival.maximum(F.interpolate(adjacent, size=level.shape[-2:]))
        cues.append(torch.cat([level, (level / maximum.clamp(min=1e-12)) ** sharpness, rival], dim=1))
    return cues


def dominance_cues(scores: Sequence[Tensor]) -> list[Tensor]:
    """Nine channels on whether each (B, 1, H, W) score beats its neighbours, from softly to nearly yes or no.

    Beside ``peak_cues`` they are powers of its ratios to the 3×3 maximum, to the 5×5 maximum and
    to the adjacent levels' maximum.
    """
    cues = []
    for level in peak_cues(scores):
        score, near, rival = level.split(1, dim=1)
        far = (score / F.max_pool2d(score, 5, stride=1, padding=2).clamp(min=1e-12)) ** 8
        across = (score / rival.clamp(min=1e-12)).clamp(max=1) ** 8
        both = near * across
        cues.append(torch.cat([level, far, across, both, near**4, near**32, both**32], dim=1))
    return cues
