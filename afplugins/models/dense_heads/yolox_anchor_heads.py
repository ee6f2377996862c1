"""The first rows of YOLOX's roadmap: its loss, on YOLOv3's anchors and heads."""

import math
from collections.abc import Sequence
from typing import Any

from mmcv.cnn import ConvModule
from mmdet.models import YOLOXHead
from mmdet.models.task_modules import MlvlPointGenerator
from mmdet.registry import MODELS
from torch import Tensor, nn

from afplugins.models.task_modules import Levels


@MODELS.register_module()
class AnchorYOLOXHead(YOLOXHead):
    """The decoupled head with ``anchors``: for each level, equally many widths and heights.

    Each anchor's outputs form a map of their own, so the stock loss and decoding apply unchanged.
    """

    def __init__(self, *args: Any, anchors: Sequence[Sequence[tuple[float, float]]], **stock_arguments: Any) -> None:
        self.anchors, self.num_anchors = anchors, len(anchors[0])
        super().__init__(*args, **stock_arguments)
        self.prior_generator = MlvlPointGenerator([stride for stride in self.strides for _ in anchors[0]], offset=0)

    def _build_predictor(self, in_channels: int | None = None) -> tuple[nn.Module, ...]:
        widths = self.cls_out_channels, 4, 1
        return tuple(nn.Conv2d(in_channels or self.feat_channels, self.num_anchors * width, 1) for width in widths)

    def forward(self, x: Levels) -> tuple[Levels, Levels, Levels]:
        classes, boxes, objectness = (
            [part for level in maps for part in level.chunk(self.num_anchors, dim=1)] for maps in super().forward(x)
        )
        # The stock decoder multiplies exp(output) by the stride.
        shifts = [
            [0, 0, math.log(width / stride), math.log(height / stride)]
            for stride, level in zip(self.strides, self.anchors)
            for width, height in level
        ]
        boxes = [part.float() for part in boxes]
        return classes, [part + part.new_tensor(shift)[:, None, None] for part, shift in zip(boxes, shifts)], objectness


@MODELS.register_module()
class CoupledYOLOXHead(AnchorYOLOXHead):
    """YOLOv3's head: one 3×3 convolution, which doubles each level's ``in_channels``, serves all outputs."""

    def _init_layers(self) -> None:
        layer = dict(kernel_size=3, padding=1, norm_cfg=self.norm_cfg, act_cfg=self.act_cfg)
        self.multi_level_cls_convs = nn.ModuleList(ConvModule(width, 2 * width, **layer) for width in self.in_channels)
        self.multi_level_reg_convs = [None] * len(self.in_channels)
        predictors = zip(*(self._build_predictor(2 * width) for width in self.in_channels))
        self.multi_level_conv_cls, self.multi_level_conv_reg, self.multi_level_conv_obj = map(nn.ModuleList, predictors)

    def forward_single(self, x: Tensor, tower: nn.Module, _: None, *predictors: nn.Module) -> tuple[Tensor, ...]:
        features = tower(x)
        return tuple(predictor(features) for predictor in predictors)
