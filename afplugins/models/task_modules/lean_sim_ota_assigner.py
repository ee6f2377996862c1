from typing import Any

import torch
from mmdet.models.task_modules import AssignResult, SimOTAAssigner
from mmdet.models.task_modules.assigners.sim_ota_assigner import EPS, INF
from mmdet.registry import TASK_UTILS
from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.assign_results import assign_result


@TASK_UTILS.register_module()
class LeanSimOTAAssigner(SimOTAAssigner):
    """``SimOTAAssigner``'s rule, with no objects × locations × classes tensor and no loop over objects."""

    def assign(self, pred_instances: InstanceData, gt_instances: InstanceData, *_: Any, **__: Any) -> AssignResult:
        owners = gt_instances.labels.new_full((len(pred_instances),), -1)
        if len(gt_instances):
            owners = self._owners(pred_instances, gt_instances.bboxes, gt_instances.labels)
        return assign_result(owners, pred_instances, gt_instances)

    def _owners(self, pred: InstanceData, boxes: Tensor, labels: Tensor) -> Tensor:
        inside = ops.inside_boxes(boxes, pred.priors[:, :2])  # (G, P)
        near = ops.near_centers(boxes, pred.priors[:, :2], self.center_radius * pred.priors[:, 2])
        considered = (inside | near).any(dim=0)
        ious = ops.pairwise_iou(boxes, pred.bboxes).mul_(considered)

        # The cross-entropy against all zeros, corrected for the object's class. Logs stop at -100, as in torch's.
        scores = pred.scores.float()
        own = scores.T[labels]
        cost = (1 - own).log_().clamp_(min=-100).sub_(own.log().clamp_(min=-100))
        cost.sub_((1 - scores).log_().clamp_(min=-100).sum(dim=1)).mul_(self.cls_weight)
        cost.sub_((ious + EPS).log_(), alpha=self.iou_weight).add_(~(inside & near) * INF)
        cost.masked_fill_(~considered, torch.inf)

        least, cheapest = cost.topk(min(self.candidate_topk, cost.size(1)), largest=False)
        turns = torch.arange(least.size(1), device=cost.device)
        taken = (turns < ops.dynamic_k(ious, self.candidate_topk)[:, None]) & least.isfinite()
        objects = torch.arange(len(labels), device=cost.device)[:, None]

        def total(values: Tensor) -> Tensor:
            return labels.new_zeros(cost.size(1)).index_add_(0, cheapest.flatten(), values.flatten())

        # As in the stock rule, a contested location goes to its cheapest object, even one that did not ask.
        claims = total(taken.long())
        return torch.where(claims > 1, cost.min(dim=0).indices, total(taken * (objects + 1)) - 1)
