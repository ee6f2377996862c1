from typing import Any

import torch
from mmdet.models import FCOSHead
from mmdet.registry import MODELS, TASK_UTILS
from mmdet.structures.bbox import bbox_overlaps
from mmdet.utils import InstanceList, OptConfigType, OptInstanceList, reduce_mean
from torch import Tensor

from afplugins import ops
from afplugins.models.dense_heads.fcos_distances import FCOSDistances
from afplugins.models.task_modules import Candidates, Grid, Levels, OTAAssigner, PaddedObjects, decode_with_nms

DEFAULTS: dict = dict(
    norm_on_bbox=True,
    centerness_on_reg=True,
    loss_cls=dict(type='LeanFocalLoss', use_sigmoid=True),
    loss_bbox=dict(type='GIoULoss', loss_weight=2.0),
    loss_centerness=dict(type='CrossEntropyLoss', use_sigmoid=True, loss_weight=0.5),
)


@MODELS.register_module()
class OTAHead(FCOSDistances, FCOSHead):
    """FCOS trained by ``OTAAssigner``, whose options go under ``train_cfg.assigner``.

    The centerness branch predicts the box's IoU instead, and a score is the geometric mean of that
    and the class's probability. FCOS's level ranges and centre sampling play no part.
    """

    takes_any_layout = True  # so its maps stay channels-last

    def __init__(self, *args: Any, **stock_arguments: Any) -> None:
        super().__init__(*args, **{**DEFAULTS, **stock_arguments})
        options = (self.train_cfg or {}).get('assigner', {})
        self.assigner: OTAAssigner = TASK_UTILS.build({'type': 'OTAAssigner', **options})

    def loss_by_feat(
        self,
        class_logits: Levels,
        distances: Levels,
        iou_logits: Levels,
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        """Each loss is divided by the number of positives. As in the authors' code, crowds are background."""
        grid, objects = Grid.of(self.prior_generator, class_logits), PaddedObjects.from_instances(batch_gt_instances)
        logits, boxes = ops.flatten_levels(class_logits), self.decode_boxes(grid, ops.flatten_levels(distances))
        owners = self.assigner.assign_owners(logits, boxes, objects, grid, len(self.strides))
        targets, labels = objects.targets(owners, self.num_classes)

        positive = (owners >= 0).flatten().float()
        count = reduce_mean(positive.sum()).clamp(min=1)
        boxes, targets = boxes.flatten(0, 1), targets.flatten(0, 1)
        ious = bbox_overlaps(boxes.detach(), targets, is_aligned=True)
        return dict(
            loss_cls=self.loss_cls(logits.flatten(0, 1), labels.flatten(), avg_factor=count),
            loss_bbox=self.loss_bbox(boxes, targets, positive, avg_factor=count),
            loss_iou=self.loss_centerness(ops.flatten_levels(iou_logits).flatten(), ious, positive, avg_factor=count),
            unmatched=objects.count_unmatched(owners),
        )

    @torch.no_grad()
    def predict_by_feat(
        self,
        class_logits: Levels,
        distances: Levels,
        iou_logits: Levels,
        batch_img_metas: list[dict],
        cfg: OptConfigType = None,
        rescale: bool = False,
    ) -> InstanceList:
        boxes = self.decode_boxes(Grid.of(self.prior_generator, class_logits), ops.flatten_levels(distances))
        factors = ops.flatten_levels(iou_logits)[..., 0].sigmoid().sqrt()
        found = Candidates(ops.flatten_levels(class_logits), factors, boxes)
        return decode_with_nms(found, batch_img_metas, cfg or self.test_cfg, rescale, lambda x: x.sigmoid().sqrt())
