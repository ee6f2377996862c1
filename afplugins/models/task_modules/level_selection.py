"""The targets of FSAF's anchor-free branch (Zhu et al. 2019, arXiv 1903.00621)."""

from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from mmdet.registry import TASK_UTILS
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.grid import Grid
from afplugins.models.task_modules.padded_objects import PaddedObjects
from afplugins.options import one_of


class Selection(NamedTuple):
    owners: Tensor  # (B, P): each location's object, or -1
    ignored: Tensor  # (B, P, C): the scores that are neither positive nor negative


@TASK_UTILS.register_module()
class LevelSelector:
    """Give each object one level, and there the cells in its box that touch its central ``positive_scale``.

    Args:
        rule: 'online': the level where those cells have the least mean focal and IoU loss.
            'size': FPN's rule, by which an object of ``canonical_size`` goes to stride 32.
        ignored_scale: Out to this share of the box, the object's class is ignored on its level and
            on ``ignored_levels`` on each side of it.

    A level without such a cell is never chosen. The smaller object takes a contested cell.
    """

    def __init__(
        self,
        rule: Literal['online', 'size'] = 'online',
        positive_scale: float = 0.2,
        ignored_scale: float = 0.5,
        ignored_levels: int = 1,
        canonical_size: float = 224,
    ) -> None:
        self.rule = one_of('rule', rule, ('online', 'size'))
        self.positive_scale = positive_scale
        self.ignored_scale = ignored_scale
        self.ignored_levels = ignored_levels
        self.canonical_size = canonical_size

    @torch.no_grad()
    def select(self, logits: Tensor, boxes: Tensor, objects: PaddedObjects, grid: Grid, strides: Tensor) -> Selection:
        """``logits`` is (B, P, C), ``boxes`` (B, P, 4) and ``strides`` (L,)."""
        if objects.labels.numel() == 0:
            return Selection(objects.labels.new_full(logits.shape[:2], -1), torch.zeros_like(logits, dtype=torch.bool))
        levels = torch.bucketize(grid.strides, strides)
        on_level = F.one_hot(levels, len(strides)).float()  # (P, L)
        inside = ops.inside_boxes(objects.boxes, grid.points) & objects.valid[..., None]
        core = inside & ops.touching_cores(objects.boxes, grid.points, grid.strides, self.positive_scale)
        counts = core.float() @ on_level  # (B, G, L)
        areas = (objects.boxes[..., 2:] - objects.boxes[..., :2]).prod(dim=-1)
        if self.rule == 'online':
            losses = (
                ops.focal_correction(ops.class_rows(logits, objects.labels)) + ops.background_focal(logits)[:, None]
            )
            losses -= ops.pairwise_iou(objects.boxes, boxes).clamp_(min=1e-6).log_()
            costs = losses.mul_(core) @ on_level / counts
        else:
            wanted = (areas.sqrt() * 32 / self.canonical_size).log2().floor()
            costs = (strides.log2() - wanted[..., None]).abs()
        gaps = (levels - costs.where(counts > 0, torch.inf).argmin(dim=-1, keepdim=True)).abs_()  # (B, G, P)

        owners = ops.cheapest_owners(areas[..., None], core & (gaps == 0))
        shaded = inside & ops.touching_cores(objects.boxes, grid.points, grid.strides, self.ignored_scale)
        shaded &= gaps <= self.ignored_levels
        # A spare last class takes the background's label.
        ignored = shaded.new_zeros(*logits.shape[:2], logits.size(2) + 1, dtype=torch.uint8)  # CUDA reduces no bool
        ignored.scatter_reduce_(2, objects.labels[:, None].expand_as(shaded.mT), shaded.mT.byte(), 'amax')
        ignored.scatter_(2, objects.targets(owners, logits.size(2))[1][..., None], 0)
        return Selection(owners, ignored[..., :-1].bool())
