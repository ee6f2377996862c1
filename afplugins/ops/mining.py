"""DenseBox's choice of the pixels that count (Huang et al. 2015, arXiv 1509.04874)."""

import torch
import torch.nn.functional as F
from torch import Tensor


def dilate(mask: Tensor, radius: int) -> Tensor:
    """(..., H, W): true within a Euclidean ``radius`` of a true pixel."""
    height, width = mask.shape[-2:]
    padded, grown = F.pad(mask, (radius,) * 4), torch.zeros_like(mask)
    for y in range(2 * radius + 1):
        for x in range(2 * radius + 1):
            if (x - radius) ** 2 + (y - radius) ** 2 <= radius**2:
                grown |= padded[..., y : y + height, x : x + width]
    return grown


@torch.no_grad()
def mine_negatives(losses: Tensor, eligible: Tensor, count: Tensor, most: int, hard_share: float = 0.01) -> Tensor:
    """A mask of ``count`` of the ``eligible`` entries, or of all if there are fewer.

    Half are drawn from the ``hard_share`` with the highest ``losses``, as far as those reach, and
    the others from the rest. ``count`` is a tensor, so ``most`` bounds it for the top-k.
    """
    shape, losses, eligible = losses.shape, losses.flatten(), eligible.flatten()
    pool = _top(losses, eligible, (hard_share * eligible.sum()).ceil(), int(hard_share * len(losses)) + 2)
    keys = torch.rand_like(losses)
    hard = _top(keys, pool, (count + 1) // 2, most)
    return (hard | _top(keys, eligible & ~pool, count - hard.sum(), most)).view(shape)


def _top(keys: Tensor, among: Tensor, count: Tensor, most: int) -> Tensor:
    index = keys.where(among, -torch.inf).topk(min(most, len(keys))).indices
    return torch.zeros_like(among).scatter_(0, index, torch.arange(len(index), device=keys.device) < count) & among
