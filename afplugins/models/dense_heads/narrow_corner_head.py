from typing import Any

from mmdet.registry import MODELS
from torch import nn

from afplugins.models.dense_heads.corner_pair_head import CORNERS
from afplugins.models.dense_heads.safe_heads import SafeCornerHead
from afplugins.models.layers.pooling import CornerPoolBlock


@MODELS.register_module()
class NarrowCornerHead(SafeCornerHead):
    """mmdet's ``CornerHead``, with its targets, loss and decode, but with widths that can be set."""

    def __init__(self, *args: Any, feat_channels: int = 256, pool_channels: int = 128, **stock_arguments: Any) -> None:
        self.feat_channels = feat_channels
        super().__init__(*args, **stock_arguments)
        self.tl_pool, self.br_pool = (
            nn.ModuleList(
                CornerPoolBlock(self.in_channels, pool_channels, directions) for _ in range(self.num_feat_levels)
            )
            for directions in CORNERS.values()
        )

    def _make_layers(self, out_channels: int, in_channels: int) -> nn.Sequential:
        return super()._make_layers(out_channels, in_channels, self.feat_channels)
