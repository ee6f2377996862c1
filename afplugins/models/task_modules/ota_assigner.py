import math
from typing import Any

import torch
from mmdet.models.task_modules import AssignResult, BaseAssigner
from mmdet.registry import TASK_UTILS
from mmdet.structures.bbox import bbox_overlaps
from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.assign_results import assign_result
from afplugins.models.task_modules.grid import Grid
from afplugins.models.task_modules.padded_objects import PaddedObjects


@TASK_UTILS.register_module()
class OTAAssigner(BaseAssigner):
    """Objects and the background supply labels, and Sinkhorn's rounds ship them to the locations.

    An object supplies only its centre region: in its box, within ``center_radius`` strides of the
    centre. If that holds no location, it gets none. Its supply is the sum of its ``candidate_topk``
    best IoUs there. The cost is the focal loss plus ``iou_weight`` times minus the log of the IoU.
    """

    def __init__(
        self,
        center_radius: float = 2.5,
        candidate_topk: int = 20,
        iou_weight: float = 1.5,
        alpha: float = 0.25,
        gamma: float = 2,
        epsilon: float = 0.1,
        rounds: int = 50,
    ) -> None:
        if rounds < 1 or epsilon <= 0:
            raise ValueError(f'Sinkhorn needs a round and a positive epsilon, not {rounds} and {epsilon}.')
        self.center_radius = center_radius
        self.candidate_topk = candidate_topk
        self.iou_weight = iou_weight
        self.focal = alpha, gamma
        self.sinkhorn = epsilon, rounds

    def assign(self, pred_instances: InstanceData, gt_instances: InstanceData, *_: Any, **__: Any) -> AssignResult:
        """One image. ``scores`` are logits, and ``priors`` are x, y and two strides, as for ``SimOTAAssigner``."""
        priors = pred_instances.priors
        grid, objects = Grid(priors, priors[:, :2], priors[:, 2]), PaddedObjects.from_instances([gt_instances])
        predictions = pred_instances.scores[None], pred_instances.bboxes[None]
        owners = self.assign_owners(*predictions, objects, grid, num_levels=len(grid.strides.unique()))
        return assign_result(owners[0], pred_instances, gt_instances)

    @torch.no_grad()
    def assign_owners(
        self, logits: Tensor, boxes: Tensor, objects: PaddedObjects, grid: Grid, num_levels: int
    ) -> Tensor:
        """(B, P, C) logits and (B, P, 4) boxes give each location's object: (B, P), -1 for none."""
        if objects.labels.numel() == 0:
            return objects.labels.new_full(logits.shape[:2], -1)
        region = grid.center_region(objects.boxes, self.center_radius) & objects.valid[..., None]
        most = min(num_levels * math.ceil(2 * self.center_radius) ** 2, region.size(-1))
        locations, allowed = ops.first_true(region, most)  # (B, G, K)

        images = torch.arange(len(logits), device=logits.device)[:, None, None]
        candidates = boxes[images, locations]
        ious = bbox_overlaps(objects.boxes[:, :, None].expand_as(candidates), candidates, is_aligned=True) * allowed
        # The other classes cost the same for an object as for the background, so they cancel.
        costs = ops.focal_correction(logits[images, locations, objects.labels[..., None]], *self.focal)
        costs = (costs - self.iou_weight * (ious + 1e-8).log()).where(allowed, torch.inf)
        supplies = ops.dynamic_k(ious, self.candidate_topk)
        return ops.transport_owners(costs, locations, supplies, logits.size(1), *self.sinkhorn)
