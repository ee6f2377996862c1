from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor


def deformable_columns(
    x: Tensor,
    offsets: Tensor,
    kernel: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    mask: Tensor | None = None,
) -> Tensor:
    """What a deformable convolution's K taps read from (B, C, H, W), as (B, H', W', K × C); zero beyond the map.

    ``offsets`` is (B, 2K, H', W'), y then x for each tap, and ``mask`` (B, K, H', W'). A bilinear
    sample is a weighted sum of four rows, which ``embedding_bag`` computes over all channels at once.
    """
    images, channels, *size = x.shape
    offsets = offsets.permute(0, 2, 3, 1).unflatten(-1, (*kernel, 2))  # (B, H', W', rows, columns, 2)

    def neighbours(axis: int) -> tuple[Tensor, Tensor]:
        """Along one axis, the two cells beside each sample and their weights."""
        outputs, taps = (torch.arange(count, device=x.device) for count in (offsets.size(1 + axis), kernel[axis]))
        regular = (outputs * stride[axis] - padding[axis])[:, None] + taps * dilation[axis]
        position = offsets[..., axis] + (regular[:, None] if axis else regular[:, None, :, None])
        before = position.detach().floor()
        cells = torch.stack([before, before + 1], dim=-1)
        on_map = (cells >= 0) & (cells < size[axis]) & (position > -1)[..., None]
        fraction = position - before
        return cells.long().clamp_(0, size[axis] - 1), torch.stack([1 - fraction, fraction], dim=-1) * on_map

    (rows, row_weights), (columns, column_weights) = neighbours(0), neighbours(1)
    rows += size[0] * torch.arange(images, device=x.device).view(-1, 1, 1, 1, 1, 1)
    index = (rows * size[1])[..., None] + columns[..., None, :]
    weights = (row_weights[..., None] * column_weights[..., None, :]).reshape(-1, 4)
    if mask is not None:
        weights = weights * mask.permute(0, 2, 3, 1).reshape(-1, 1)
    table = x.permute(0, 2, 3, 1).reshape(-1, channels).contiguous()
    samples = F.embedding_bag(index.reshape(-1, 4), table, mode='sum', per_sample_weights=weights)
    return samples.view(*offsets.shape[:3], -1)
