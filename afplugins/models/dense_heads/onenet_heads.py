"""OneNet's three networks. Each takes the arguments of its stock head and of ``OneNetMixin``."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import Scale
from mmdet.models import AnchorFreeHead, RetinaHead
from mmdet.registry import MODELS
from mmdet.structures.bbox import distance2bbox
from torch import Tensor, nn

from afplugins.models.dense_heads.onenet_mixin import OneNetMixin
from afplugins.models.task_modules import Grid, Levels


@MODELS.register_module()
class OneNetFCOSHead(OneNetMixin, AnchorFreeHead):
    """FCOS's towers without centerness. ``level_limits`` bind only the pre-defined location cost."""

    CLASSIFIER, DISTANCES = 'conv_cls', 'conv_reg'

    def __init__(self, *args: Any, level_limits: Sequence[float] = (64, 128, 256, 512), **shared: Any) -> None:
        super().__init__(*args, **shared)
        self.level_limits = level_limits
        self.scales = nn.ModuleList(Scale(1.0) for _ in self.strides)

    def forward(self, x: Levels) -> tuple[Levels, Levels]:
        class_logits, distances = super().forward(x)
        return class_logits, [scale(level.float()).relu() for scale, level in zip(self.scales, distances)]

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return distance2bbox(grid.points, box_outputs * grid.strides[:, None])

    def allowed_locations(self, grid: Grid, boxes: Tensor) -> Tensor | None:
        """As in FCOS, the distance to the box's farthest side decides the level."""
        if self.one_to_one.location == 'predicted':
            return None
        x1, y1, x2, y2 = boxes[..., None].unbind(dim=-2)
        x, y = grid.points.T
        reach = (x - x1).maximum(x2 - x).maximum(y - y1).maximum(y2 - y)  # (B, G, P)
        level = torch.bucketize(grid.strides, boxes.new_tensor(self.strides))
        limits = boxes.new_tensor([-1, *self.level_limits[: len(self.strides) - 1], math.inf])
        return (limits[level] <= reach) & (reach <= limits[level + 1])


@MODELS.register_module()
class OneNetRetinaHead(OneNetMixin, RetinaHead):
    """RetinaNet's towers, without biases."""

    CLASSIFIER = 'retina_cls'

    def _init_layers(self) -> None:
        super()._init_layers()
        for layer in (*self.cls_convs, *self.reg_convs):
            layer.conv.bias = None

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return self.decode_with_coder(grid, box_outputs)


@MODELS.register_module()
class OneNetCenterHead(OneNetMixin, AnchorFreeHead):
    """One tower for classes and boxes, on one map. Distances are predicted in units of ``distance_unit`` pixels."""

    CLASSIFIER, DISTANCES = 'conv_cls', 'conv_reg'

    def __init__(self, *args: Any, distance_unit: float = 1, **shared: Any) -> None:
        super().__init__(*args, **{'strides': (4,), 'stacked_convs': 1, **shared})
        self.distance_unit = distance_unit

    def _init_reg_convs(self) -> None:
        """Boxes are read from the class tower."""

    def forward_single(self, x: Tensor) -> tuple[Tensor, Tensor]:
        for layer in self.cls_convs:
            x = layer(x)
        return self.conv_cls(x), self.conv_reg(x).relu()

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return distance2bbox(grid.points, box_outputs * self.distance_unit)
