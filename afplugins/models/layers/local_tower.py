from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmcv.cnn import ConvModule
from torch import Tensor, nn


class LocalTower(nn.ModuleList):
    """3×3 convolutions whose output at a location depends only on the cells around it.

    Group norm would read the whole map. Here one batch norm serves all levels, with statistics
    taken over them together, so at inference it folds into the convolution. Each layer after the
    first has a shortcut, without which four layers learn more slowly than two.
    """

    def __init__(self, in_channels: int, channels: int, depth: int, norm_cfg: dict) -> None:
        widths = [in_channels] + [channels] * (depth - 1)
        super().__init__(ConvModule(width, channels, 3, padding=1, norm_cfg=norm_cfg) for width in widths)
        if not isinstance(self[0].norm, nn.modules.batchnorm._BatchNorm):
            raise ValueError(f"Towers that run on patches need norm_cfg of type 'BN' or 'SyncBN', not {norm_cfg}.")

    def forward(self, levels: Sequence[Tensor]) -> Sequence[Tensor]:
        for index, layer in enumerate(self):
            outputs = _normalized_together(layer, levels) if layer.training else [layer(level) for level in levels]
            levels = [output + level for output, level in zip(outputs, levels)] if index else outputs
        return levels

    def at_centers(self, patches: Tensor, inside: Tensor) -> Tensor:
        """The (N, C, 1, 1) output at the centres of ``ops.cut_patches`` with ``radius=len(self)``, in eval mode."""
        layer: Any
        for index, layer in enumerate(self):
            inside = inside[..., 1:-1, 1:-1]
            # On the whole map, the next layer would pad with zeros where this one reaches past the edge.
            output = layer.norm(F.conv2d(patches, layer.conv.weight, layer.conv.bias)).relu() * inside
            patches = output + patches[..., 1:-1, 1:-1] if index else output
        return patches


def _normalized_together(layer: Any, levels: Sequence[Tensor]) -> list[Tensor]:
    maps = [layer.conv(level).permute(0, 2, 3, 1) for level in levels]  # (B, H, W, C)
    cells = torch.cat([level.flatten(0, 2) for level in maps])
    cells = layer.norm(cells[None, :, None].permute(0, 3, 1, 2)).relu_().permute(0, 2, 3, 1).flatten(0, 2)
    parts = cells.split([level.shape[:3].numel() for level in maps])
    return [part.view(level.shape).permute(0, 3, 1, 2) for part, level in zip(parts, maps)]
