"""The selector on more of mmdet's heads. Each takes its stock head's arguments and ``SelectorMixin``'s."""

from collections.abc import Sequence

import torch
from mmdet.models import FSAFHead, GFLHead, RepPointsHead, RTMDetHead, RTMDetSepBNHead, VFNetHead, YOLOXHead
from mmdet.registry import MODELS
from mmdet.structures.bbox import distance2bbox
from torch import Tensor, nn

from afplugins.models.dense_heads.selector_mixin import BaseOutputs, SelectorMixin
from afplugins.models.task_modules import Grid, Levels


@MODELS.register_module()
class GFLPSSHead(SelectorMixin, GFLHead):
    def predictors(self) -> dict[str, nn.Module]:
        return dict(cls=self.gfl_cls, reg=self.gfl_reg)

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        distances = self.integral(box_outputs).view(box_outputs.size(0), -1, 4)
        return distance2bbox(grid.points, distances * grid.strides[:, None])


@MODELS.register_module()
class VFNetPSSHead(SelectorMixin, VFNetHead):
    def predictors(self) -> dict[str, nn.Module]:
        return dict(cls=self.vfnet_cls, reg=self.vfnet_reg_conv)

    def unpack(self, stock_outputs: Sequence[Levels]) -> BaseOutputs:
        return BaseOutputs(stock_outputs[0], stock_outputs[-1])  # in training, the unrefined boxes lie between

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return distance2bbox(grid.points, box_outputs)


@MODELS.register_module()
class YOLOXPSSHead(SelectorMixin, YOLOXHead):
    POSITIVES_RADIUS = 2.5  # SimOTA's, which may leave out the middle

    def predictors(self) -> dict[str, nn.Module]:
        return dict(cls=self.multi_level_conv_cls, reg=self.multi_level_conv_reg)

    def grid(self, maps: Levels) -> Grid:
        """YOLOX measures boxes from a cell's corner, but chooses positives by its centre."""
        grid = super().grid(maps)
        return grid._replace(points=grid.priors + grid.strides[:, None] / 2)

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return self._bbox_decode(torch.cat([grid.priors, grid.strides[:, None].expand(-1, 2)], dim=1), box_outputs)


class _RTMDetSelector(SelectorMixin):
    POSITIVES_RADIUS = 3  # its assigner's, which may leave out the middle

    def predictors(self) -> dict[str, nn.Module]:
        return dict(cls=self.rtm_cls, reg=self.rtm_reg)

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return distance2bbox(grid.points, box_outputs)


@MODELS.register_module()
class RTMDetPSSHead(_RTMDetSelector, RTMDetHead):
    pass


@MODELS.register_module()
class RTMDetSepBNPSSHead(_RTMDetSelector, RTMDetSepBNHead):
    pass


@MODELS.register_module()
class RepPointsPSSHead(SelectorMixin, RepPointsHead):
    def predictors(self) -> dict[str, nn.Module]:
        return dict(cls=self.reppoints_cls_conv, reg=self.reppoints_pts_init_conv)

    def unpack(self, stock_outputs: Sequence[Levels]) -> BaseOutputs:
        class_logits, *unrefined, refined = stock_outputs  # point sets in training, and otherwise boxes
        return BaseOutputs(class_logits, [self.points2bbox(level) for level in refined] if unrefined else refined)

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return grid.points.repeat(1, 2) + box_outputs * grid.strides[:, None]


@MODELS.register_module()
class FSAFPSSHead(SelectorMixin, FSAFHead):
    def predictors(self) -> dict[str, nn.Module]:
        return dict(cls=self.retina_cls, reg=self.retina_reg)

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return self.decode_with_coder(grid, box_outputs)
