from collections.abc import Sequence
from typing import Any, Literal

import torch
from mmdet.models.task_modules import AssignResult, HungarianAssigner
from mmdet.models.task_modules.assigners.match_cost import IoUCost
from mmdet.registry import TASK_UTILS
from mmdet.utils import OptMultiConfig
from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.match_costs import Pairs, QualityCost, batched_form
from afplugins.models.task_modules.padded_objects import PaddedObjects, real_objects
from afplugins.options import one_of

CPU_CHUNK = 2**19  # pairs costed at once, so that the temporaries stay in cache
MATCHERS = {'optimal': ops.optimal_match, 'argmin': ops.argmin_match}


@TASK_UTILS.register_module()
class OneToOneAssigner(HungarianAssigner):
    """Give each object at most one location, and each location at most one object.

    Args:
        match_costs: Any of mmdet's, as for ``HungarianAssigner``. The default is PSS's quality.
        matcher: 'optimal' has the least total cost. With 'argmin' each object asks for its
            cheapest location alone, and gets none if a cheaper claim takes it.
        location: Whether box costs judge the 'predicted' box or the 'predefined' prior. A prior
            that is a point has no overlap: ``IoUCost`` is left out, and ``BBoxL1Cost`` measures
            from the point to the object's centre.
        fallback_radius: An object with no free candidate takes a location inside its box or
            within this many pixels of its centre. With None, or no such location, it gets none.
        cost_margin: Gives the one-to-many form: an object also takes every free location whose
            cost is below its own least cost plus this margin.
    """

    def __init__(
        self,
        match_costs: OptMultiConfig = None,
        matcher: Literal['optimal', 'argmin'] = 'optimal',
        location: Literal['predicted', 'predefined'] = 'predicted',
        fallback_radius: float | None = 8,
        cost_margin: float | None = None,
    ) -> None:
        super().__init__(dict(type='QualityCost') if match_costs is None else match_costs)
        self.matcher = one_of('matcher', matcher, MATCHERS)
        self.location = one_of('location', location, ('predicted', 'predefined'))
        self.fallback_radius = fallback_radius
        self.cost_margin = cost_margin

    def assign(
        self,
        pred_instances: InstanceData,
        gt_instances: InstanceData,
        img_meta: dict | None = None,
        **unused: Any,
    ) -> AssignResult:
        """Match one image. Like ``HungarianAssigner``, it accepts and ignores other assigners' arguments."""
        labels = gt_instances.labels
        if len(gt_instances) == 0 or len(pred_instances) == 0:
            return super().assign(pred_instances, gt_instances, img_meta)
        gt_inds = self.assign_owners([pred_instances], [gt_instances], [img_meta or {}])[0] + 1
        return AssignResult(len(labels), gt_inds, max_overlaps=None, labels=labels[gt_inds - 1].where(gt_inds > 0, -1))

    def assign_batch(
        self,
        batch_pred_instances: Sequence[InstanceData],
        batch_gt_instances: Sequence[InstanceData],
        batch_img_metas: list[dict],
        candidates: Tensor | None = None,
    ) -> Tensor:
        """Match a batch at once, and return each object's location: (B, G), -1 for none and for padding.

        Predictions have ``scores`` (logits) and ``bboxes`` for the same P locations in each image.
        ``candidates`` (B, G, P) limits each object's choice. It and the pre-defined cost need
        ``priors`` too: points (P, 2) or anchors (P, 4).
        """
        if self.cost_margin is not None:
            raise ValueError('This head needs one location for each object, so its assigner takes no cost_margin.')
        if not any(batch_gt_instances):
            return batch_gt_instances[0].labels.new_zeros(len(batch_gt_instances), 0)
        cost = self._limited_cost(batch_pred_instances, batch_gt_instances, batch_img_metas, candidates)
        return MATCHERS[self.matcher](cost)

    def assign_owners(
        self,
        batch_pred_instances: Sequence[InstanceData],
        batch_gt_instances: Sequence[InstanceData],
        batch_img_metas: list[dict],
        candidates: Tensor | None = None,
    ) -> Tensor:
        """Like ``assign_batch``, but return each location's object: (B, P), -1 for none."""
        owners = batch_gt_instances[0].labels.new_full((len(batch_gt_instances), len(batch_pred_instances[0])), -1)
        if not any(batch_gt_instances):
            return owners
        cost = self._limited_cost(batch_pred_instances, batch_gt_instances, batch_img_metas, candidates)
        if self.cost_margin is not None:
            owners = ops.cheapest_owners(cost, cost < cost.amin(dim=-1, keepdim=True) + self.cost_margin)
        return ops.with_matches(owners, MATCHERS[self.matcher](cost))

    def _limited_cost(
        self,
        preds: Sequence[InstanceData],
        gts: Sequence[InstanceData],
        img_metas: list[dict],
        candidates: Tensor | None,
    ) -> Tensor:
        """(B, G, P), infinite for padding and where an object may not go."""
        cost = self._cost(preds, gts, img_metas)
        allowed = real_objects(gts)[..., None]
        if candidates is not None:
            if self.fallback_radius is not None:
                objects = PaddedObjects.from_instances(gts)
                priors = preds[0].priors
                points = priors if priors.size(-1) == 2 else ops.box_centers(priors)
                nearby = ops.inside_boxes(objects.boxes, points)
                nearby |= ops.near_centers(objects.boxes, points, self.fallback_radius)
                # Dearer than any candidate, and in the same order among themselves.
                real = cost.masked_fill_(~allowed, 0).flatten(1)
                cost = cost.where(candidates, cost + (real.amax(1) - real.amin(1) + 1)[:, None, None])
                candidates = candidates | nearby
            allowed = allowed & candidates
        return cost.masked_fill_(~allowed, torch.inf)

    @torch.no_grad()
    def _cost(self, preds: Sequence[InstanceData], gts: Sequence[InstanceData], img_metas: list[dict]) -> Tensor:
        """The (B, G, P) sum of the weighted costs."""
        terms = self.match_costs
        if self.location == 'predefined':
            terms, preds, gts = self._judge_priors(preds, gts)
        total = torch.zeros(len(gts), max(map(len, gts)), len(preds[0]), device=gts[0].labels.device)
        pairs = Pairs.from_instances(preds, gts, img_metas)
        step = max(CPU_CHUNK // total[..., 0].numel(), 256) if total.is_cpu else total.size(-1)
        for term in terms:
            if batched := batched_form(term):
                for start in range(0, total.size(-1), step):
                    part = slice(start, start + step)
                    some = pairs._replace(logits=pairs.logits[:, part], boxes=pairs.boxes[:, part])
                    total[..., part].add_(batched(term, some), alpha=term.weight)
                continue
            for image, pred, gt, meta in zip(total, preds, gts, img_metas):
                image[: len(gt)] += term(pred_instances=pred, gt_instances=gt, img_meta=meta).T
        ops.require_no_nan(total)
        return total

    def _judge_priors(
        self, preds: Sequence[InstanceData], gts: Sequence[InstanceData]
    ) -> tuple[list, Sequence[InstanceData], Sequence[InstanceData]]:
        """Restate the pre-defined cost as a predicted one whose boxes are the priors."""
        if preds[0].priors.size(-1) == 4:
            return self.match_costs, [_with_boxes(pred, pred.priors) for pred in preds], gts
        if any(isinstance(term, QualityCost) for term in self.match_costs):
            raise ValueError("QualityCost needs boxes, so location='predefined' needs anchors as priors, not points.")
        return (
            [term for term in self.match_costs if not isinstance(term, IoUCost)],
            [_with_boxes(pred, pred.priors.repeat(1, 2)) for pred in preds],
            [_with_boxes(gt, ops.box_centers(gt.bboxes).repeat(1, 2)) for gt in gts],
        )


def _with_boxes(instances: InstanceData, boxes: Tensor) -> InstanceData:
    return InstanceData(**{**dict(instances.items()), 'bboxes': boxes})
