"""The fixed rules on YOLOX's way to SimOTA. Their ``priors`` are cell centres and strides, map after map."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.task_modules import AssignResult, BaseAssigner
from mmdet.registry import TASK_UTILS
from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.assign_results import assign_result


@TASK_UTILS.register_module()
class CenterCellAssigner(BaseAssigner):
    """An object takes the cell that holds its centre, and ``reach`` cells on each side, on one map.

    Its longer side chooses the map among ``size_limits``. A contested cell goes to the nearer centre.
    """

    def __init__(self, reach: int = 0, size_limits: Sequence[float] = (64, 128)) -> None:
        self.reach = reach
        self.size_limits = size_limits

    def choose_maps(self, sides: Tensor) -> Tensor:
        """(G, 2) widths and heights give (G,) indices."""
        return torch.bucketize(sides.amax(dim=1), sides.new_tensor(self.size_limits))

    def assign(self, pred_instances: InstanceData, gt_instances: InstanceData, *_: Any, **__: Any) -> AssignResult:
        boxes, owners = gt_instances.bboxes, gt_instances.labels.new_full((len(pred_instances),), -1)
        if len(boxes):
            points, strides = pred_instances.priors.split(2, dim=1)
            maps = (points < strides).all(dim=1).cumsum(dim=0) - 1  # each starts with its top left cell
            centers, points = ops.box_centers(boxes)[:, None] / strides, points / strides  # (G, P, 2) and (P, 2)
            allowed = ((centers.floor() - points.floor()).abs() <= self.reach).all(dim=-1)
            allowed &= maps == self.choose_maps(boxes[:, 2:] - boxes[:, :2])[:, None]
            owners = ops.cheapest_owners((centers - points).square().sum(dim=-1), allowed)
        return assign_result(owners, pred_instances, gt_instances)


@TASK_UTILS.register_module()
class BestAnchorAssigner(CenterCellAssigner):
    """YOLOv3's rule: each anchor has a map, and the anchor whose shape overlaps the object's most chooses it."""

    def __init__(self, anchors: Sequence[Sequence[tuple[float, float]]], reach: int = 0) -> None:
        super().__init__(reach)
        self.anchors = anchors

    def choose_maps(self, sides: Tensor) -> Tensor:
        anchors = sides.new_tensor(self.anchors).flatten(0, 1)
        shared = sides[:, None].minimum(anchors).prod(dim=-1)
        return (shared / (sides.prod(dim=-1)[:, None] + anchors.prod(dim=-1) - shared)).argmax(dim=1)
