"""OneNet's assignment and loss (Sun et al. 2021, arXiv 2012.05780), for any dense network."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS, TASK_UTILS
from mmdet.utils import InstanceList, OptConfigType, OptInstanceList, reduce_mean
from mmengine.model import bias_init_with_prob
from torch import Tensor

from afplugins import ops
from afplugins.models.dense_heads.nms_free_mixin import NmsFreeMixin
from afplugins.models.task_modules import Candidates, Grid, Levels, OneToOneAssigner, PaddedObjects

ASSIGNER = dict(
    type='OneToOneAssigner',
    match_costs=[
        dict(type='FocalLossCost', weight=2.0, eps=1e-8),
        dict(type='BBoxL1Cost', weight=5.0, box_format='xyxy'),
        dict(type='IoUCost', weight=2.0, iou_mode='giou'),
    ],
    fallback_radius=math.inf,
)


class OneNetMixin(NmsFreeMixin):
    """Train one location for each object: that with the least class and location cost.

    List it before a stock head that returns class logits and box outputs. The assigner's options
    go under ``train_cfg.one_to_one``.
    """

    takes_any_layout = True  # so its maps stay channels-last
    CLASSIFIER: str  # the layer's name
    DISTANCES: str | None = None  # that of a layer whose outputs pass a ReLU

    def __init__(
        self,
        *args: Any,
        loss_cls: OptConfigType = None,
        loss_bbox: OptConfigType = None,
        loss_iou: OptConfigType = None,
        train_cfg: OptConfigType = None,
        **stock_arguments: Any,
    ) -> None:
        xavier = dict(type='Xavier', distribution='uniform')
        overrides: list = [dict(xavier, name=self.CLASSIFIER, bias=bias_init_with_prob(0.01))]
        if self.DISTANCES:  # a side that starts negative on an object never gets a gradient
            overrides.append(dict(type='Normal', name=self.DISTANCES, std=0.01, bias=1))
        stock_arguments.setdefault('init_cfg', dict(xavier, layer='Conv2d', override=overrides))
        super().__init__(
            *args,
            loss_cls=loss_cls or dict(type='LeanFocalLoss', use_sigmoid=True, loss_weight=2.0),
            loss_bbox=loss_bbox or dict(type='L1Loss', loss_weight=5.0),
            **stock_arguments,
        )
        self.loss_iou = MODELS.build(loss_iou or dict(type='GIoULoss', loss_weight=2.0))
        self.one_to_one: OneToOneAssigner = TASK_UTILS.build({**ASSIGNER, **(train_cfg or {}).get('one_to_one', {})})

    @abstractmethod
    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        """Turn (B, P, 4) outputs into boxes in input pixels."""

    def allowed_locations(self, grid: Grid, boxes: Tensor) -> Tensor | None:
        """(B, G, P), or None if every object may take every location."""
        return None

    def candidates(self, outputs: Sequence[Levels], cfg: dict) -> Candidates:
        logits, box_outputs = (ops.flatten_levels(maps) for maps in outputs)
        # With several anchors, each cell holds one row for each.
        logits = logits.view(logits.size(0), -1, self.cls_out_channels)
        boxes = self.decode_boxes(self.grid(outputs[0]), box_outputs.view(logits.size(0), -1, 4))
        return Candidates(logits, torch.ones_like(logits[..., 0]), boxes)

    def get_targets(
        self, found: Candidates, grid: Grid, batch_gt_instances: InstanceList, batch_img_metas: list[dict]
    ) -> Tensor:
        """(B, P): the object that each location is to detect, or -1."""
        predictions = grid.predictions(found.logits, found.boxes)
        allowed = self.allowed_locations(grid, PaddedObjects.from_instances(batch_gt_instances).boxes)
        return self.one_to_one.assign_owners(predictions, batch_gt_instances, batch_img_metas, allowed)

    def loss_by_feat(
        self,
        class_logits: Levels,
        box_outputs: Levels,
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        """Each loss is divided by the number of positives. As in the authors' code, crowds are background."""
        with torch.autocast(class_logits[0].device.type, enabled=False):
            found = self.candidates((class_logits, box_outputs), {})
            ops.require_no_nan(found.logits, found.boxes)
            owners = self.get_targets(found, self.grid(class_logits), batch_gt_instances, batch_img_metas)
            targets, labels = PaddedObjects.from_instances(batch_gt_instances).targets(owners, self.num_classes)
            images, locations = (owners >= 0).nonzero().unbind(dim=1)  # the matcher has waited for the device already
            boxes, targets = found.boxes[images, locations], targets[images, locations]
            sizes = boxes.new_tensor([meta['img_shape'][1::-1] for meta in batch_img_metas]).repeat(1, 2)[images]
            count = reduce_mean(boxes.new_tensor(len(boxes))).clamp(min=1)
            return dict(
                loss_cls=self.loss_cls(found.logits.flatten(0, 1), labels.flatten(), avg_factor=count),
                loss_bbox=self.loss_bbox(boxes / sizes, targets / sizes, avg_factor=count),
                loss_iou=self.loss_iou(boxes, targets, avg_factor=count),
            )
