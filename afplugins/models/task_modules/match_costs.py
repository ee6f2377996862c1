"""Batched forms of mmdet's match costs, and PSS's quality as one more."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from mmdet.models.task_modules.assigners.match_cost import (
    BaseMatchCost,
    BBoxL1Cost,
    ClassificationCost,
    FocalLossCost,
    IoUCost,
)
from mmdet.registry import TASK_UTILS
from mmdet.structures.bbox import bbox_xyxy_to_cxcywh
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from afplugins import ops


class Pairs(NamedTuple):
    """What the costs between G objects and P locations are computed from."""

    logits: Tensor  # (B, P, C)
    boxes: Tensor  # (B, P, 4)
    gt_labels: Tensor  # (B, G)
    gt_boxes: Tensor  # (B, G, 4)
    img_metas: list[dict]

    @classmethod
    def from_instances(
        cls, preds: Sequence[InstanceData], gts: Sequence[InstanceData], img_metas: list[dict]
    ) -> 'Pairs':
        """A field that the instances lack (mask heads have no boxes) is left empty."""

        def stacked(batch: Sequence[InstanceData], field: str) -> Tensor:
            tensors = [instances.get(field, torch.empty(0)) for instances in batch]
            return tensors[0][None] if len(tensors) == 1 else pad_sequence(tensors, batch_first=True)

        boxes, gt_boxes = stacked(preds, 'bboxes').float(), stacked(gts, 'bboxes').float()
        return cls(stacked(preds, 'scores'), boxes, stacked(gts, 'labels'), gt_boxes, img_metas)

    def object_logits(self) -> Tensor:
        """(B, G, P): each location's logit for each object's class."""
        return ops.class_rows(self.logits, self.gt_labels)


@TASK_UTILS.register_module()
class QualityCost(BaseMatchCost):
    """Minus ``score ** (1 - alpha) * IoU ** alpha``. Like mmdet's costs, it takes logits."""

    def __init__(self, alpha: float = 0.8, weight: float = 1.0) -> None:
        super().__init__(weight=weight)
        self.alpha = alpha

    def __call__(
        self, pred_instances: InstanceData, gt_instances: InstanceData, img_meta: dict | None = None
    ) -> Tensor:
        return self.weight * _quality(self, Pairs.from_instances([pred_instances], [gt_instances], []))[0].T


def _quality(cost: QualityCost, pairs: Pairs) -> Tensor:
    iou = ops.pairwise_iou(pairs.gt_boxes, pairs.boxes)
    return ops.quality(pairs.object_logits().sigmoid_(), iou, cost.alpha).neg_()


def _focal(cost: FocalLossCost, pairs: Pairs) -> Tensor:
    return ops.focal_cost(pairs.object_logits().sigmoid_(), cost.alpha, cost.gamma, cost.eps)


def _softmax(cost: ClassificationCost, pairs: Pairs) -> Tensor:
    return pairs._replace(logits=pairs.logits.float().softmax(dim=-1)).object_logits().neg_()


def _l1(cost: BBoxL1Cost, pairs: Pairs) -> Tensor:
    gt_boxes, boxes = pairs.gt_boxes, pairs.boxes
    if cost.box_format == 'xywh':
        gt_boxes, boxes = bbox_xyxy_to_cxcywh(gt_boxes), bbox_xyxy_to_cxcywh(boxes)
    sizes = boxes.new_tensor([meta['img_shape'][:2] for meta in pairs.img_metas]).flip(-1).repeat(1, 2)[:, None]
    return ops.l1_cost(gt_boxes / sizes, boxes / sizes)


def _overlap(cost: IoUCost, pairs: Pairs) -> Tensor:
    return ops.pairwise_iou(pairs.gt_boxes, pairs.boxes, generalized=cost.iou_mode == 'giou').neg_()


_BATCHED: dict[type, Callable[[Any, Pairs], Tensor]] = {
    QualityCost: _quality,
    FocalLossCost: _focal,
    ClassificationCost: _softmax,
    BBoxL1Cost: _l1,
    IoUCost: _overlap,
}


def batched_form(cost: BaseMatchCost) -> Callable[[Any, Pairs], Tensor] | None:
    """The function that gives this cost, unweighted, as (B, G, P); None if only the cost itself can."""
    if getattr(cost, 'binary_input', False) or getattr(cost, 'iou_mode', None) == 'iof':
        return None
    return _BATCHED.get(type(cost))  # by exact type: a subclass may compute something else
