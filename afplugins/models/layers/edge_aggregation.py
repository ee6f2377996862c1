from typing import Literal

from mmdet.registry import MODELS
from torch import Tensor, nn

from afplugins import ops
from afplugins.options import one_of

AXES = {'horizontal': -1, 'vertical': -2}


@MODELS.register_module()
class EdgeAggregation(nn.Module):
    """Let a heatmap's peak collect the response that a straight edge spreads along a row or column."""

    def __init__(self, direction: Literal['horizontal', 'vertical'] = 'horizontal', weight: float = 0.1) -> None:
        super().__init__()
        self.direction = one_of('direction', direction, AXES)
        self.weight = weight

    def forward(self, heatmap: Tensor) -> Tensor:  # (B, C, H, W) probabilities
        return ops.aggregate_edges(heatmap, AXES[self.direction], self.weight)
