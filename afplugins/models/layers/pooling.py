"""Pooling blocks of the corner detectors. All share the stock ``BiCornerPool``'s frame."""

from collections.abc import Sequence

from mmcv.cnn import ConvModule
from mmcv.ops import CornerPool
from mmdet.models.dense_heads.corner_head import BiCornerPool
from torch import Tensor, nn

from afplugins import ops
from afplugins.ops.pooling import DIRECTIONS

# In a line of fewer elements, the cost of a call outweighs the scan's gain.
_MIN_LINE = 512


class DirectionalPool(CornerPool):
    """``CornerPool``, as a scan where that is faster: on a CPU, across an axis that is not the innermost."""

    def forward(self, x: Tensor) -> Tensor:
        dim, _ = DIRECTIONS[self.mode]
        if x.is_cpu and x.stride(dim) > 1 and x.numel() >= _MIN_LINE * x.size(dim) > 0:
            return ops.directional_max(x, self.mode)
        return super().forward(x)


class CornerPoolBlock(BiCornerPool):
    """``BiCornerPool`` that keeps its input's width."""

    def __init__(self, channels: int, pool_channels: int, directions: Sequence[str]) -> None:
        super().__init__(channels, directions, pool_channels, channels)
        self.direction1_pool: nn.Module = DirectionalPool(directions[0])
        self.direction2_pool: nn.Module = DirectionalPool(directions[1])


class _LookInside(nn.Module):
    """Add to a boundary's response the strongest one found by looking into the object."""

    def __init__(self, boundary: ConvModule, direction: str) -> None:
        super().__init__()
        width = boundary.out_channels
        self.boundary = boundary
        self.inside = ConvModule(boundary.in_channels, width, 3, padding=1, norm_cfg=dict(type='BN'))
        self.pool = DirectionalPool(direction)
        self.mix = nn.Conv2d(width, width, 3, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.mix(self.boundary(x) + self.pool(self.inside(x)))


class CascadeCornerPoolBlock(CornerPoolBlock):
    """Cascade corner pooling (Duan et al. 2019): each direction first looks inward, along the other."""

    def __init__(self, channels: int, pool_channels: int, directions: Sequence[str]) -> None:
        super().__init__(channels, pool_channels, directions)
        self.direction1_conv: nn.Module = _LookInside(self.direction1_conv, directions[1])
        self.direction2_conv: nn.Module = _LookInside(self.direction2_conv, directions[0])


class _LineMax(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, x: Tensor) -> Tensor:
        return x.amax(self.dim, keepdim=True)


class CenterPoolBlock(CornerPoolBlock):
    """Center pooling (Duan et al. 2019): the maximum of a cell's column plus that of its row."""

    def __init__(self, channels: int, pool_channels: int) -> None:
        super().__init__(channels, pool_channels, ('top', 'left'))
        self.direction1_pool, self.direction2_pool = _LineMax(2), _LineMax(3)  # their sum broadcasts to the map
