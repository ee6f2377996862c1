"""Cut the neighbourhoods of a few locations out of a feature pyramid."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from afplugins.ops.pyramid import join_levels


class Patches(NamedTuple):
    """N = B × K squares of side S, image by image."""

    features: Tensor  # (N, C, S, S), channels-last; zero off the map
    inside: Tensor  # (N, 1, S, S): 1 on the map and 0 off it, in the features' type
    levels: Tensor  # (N,)


def cut_patches(maps: Sequence[Tensor], locations: Tensor, radius: int) -> Patches:
    """``locations`` (B, K) index the levels as ``join_levels`` orders them."""
    geometry = torch.cat([_geometry(level, index) for index, level in enumerate(maps)])
    level, y, x, height, width = geometry[locations.flatten()][..., None, None].unbind(dim=1)  # each (N, 1, 1)
    step_x = torch.arange(-radius, radius + 1, device=locations.device)
    step_y = step_x[:, None]
    inside = (y + step_y >= 0) & (y + step_y < height) & (x + step_x >= 0) & (x + step_x < width)  # (N, S, S)

    table = join_levels(maps)  # (B, P, C)
    centers = locations + table.size(1) * torch.arange(table.size(0), device=locations.device)[:, None]
    rows = centers.view(-1, 1, 1) + (step_y * width + step_x) * inside
    weights = inside[..., None].to(table.dtype)
    features = torch.embedding(table.flatten(0, 1), rows) * weights  # (N, S, S, C)
    return Patches(features.permute(0, 3, 1, 2), weights.permute(0, 3, 1, 2), level.flatten())


def _geometry(level: Tensor, index: int) -> Tensor:
    """(H × W, 5): each cell's level, row and column, and the map's height and width."""
    height, width = level.shape[2:]
    cells = torch.arange(height * width, device=level.device)
    zeros = torch.zeros_like(cells)
    return torch.stack([zeros + index, cells // width, cells % width, zeros + height, zeros + width], dim=1)
