from typing import Any

import torch
from mmdet.models import RetinaHead
from mmdet.models.task_modules import MlvlPointGenerator
from mmdet.registry import MODELS, TASK_UTILS
from mmdet.structures.bbox import distance2bbox
from mmdet.utils import InstanceList, OptConfigType, OptInstanceList, reduce_mean
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.layers.taps import recorded_inputs
from afplugins.models.task_modules import (
    Candidates,
    Grid,
    Levels,
    LevelSelector,
    PaddedObjects,
    count_before_nms,
    decode_with_nms,
)
from afplugins.models.task_modules.grid import by_level
from afplugins.models.task_modules.padded_objects import learnable
from afplugins.options import one_of

DISTANCE_UNIT = 4  # strides
ABSENT = -50.0  # a logit whose loss as a negative is nil


@MODELS.register_module()
class JointFSAFHead(RetinaHead):
    """RetinaNet with FSAF's anchor-free branch on the same towers. A RetinaNet checkpoint loads into it.

    ``train_cfg.level_selector`` takes the options of ``LevelSelector``, and ``test_cfg.branch``
    is 'both', 'anchor' or 'free'. The free branch's losses count ``free_weight`` times, and its
    distances start at ``initial_distance``, in units of four strides.
    """

    takes_any_layout = True  # so its maps stay channels-last

    def __init__(
        self, *args: Any, free_weight: float = 0.5, initial_distance: float = 0.1, **stock_arguments: Any
    ) -> None:
        normal = dict(type='Normal', std=0.01)
        overrides = [dict(normal, name=name, bias_prob=0.01) for name in ('retina_cls', 'free_cls')]
        overrides.append(dict(normal, name='free_reg', bias=initial_distance))
        super().__init__(*args, **{'init_cfg': dict(normal, layer='Conv2d', override=overrides), **stock_arguments})
        if not self.use_sigmoid_cls:
            raise ValueError('FSAF needs a focal loss_cls, with use_sigmoid=True.')
        self.free_weight = free_weight
        self.free_cls = nn.Conv2d(self.retina_cls.in_channels, self.num_classes, 3, padding=1)
        self.free_reg = nn.Conv2d(self.retina_reg.in_channels, 4, 3, padding=1)
        self.loss_free_bbox = MODELS.build(dict(type='IoULoss'))
        self.point_generator = MlvlPointGenerator(self.prior_generator.strides)
        options = (self.train_cfg or {}).get('level_selector', {})
        self.level_selector: LevelSelector = TASK_UTILS.build({'type': 'LevelSelector', **options})

    def forward_single(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        with recorded_inputs(self.retina_cls, self.retina_reg) as features:
            anchor_outputs = super().forward_single(x)
        return *anchor_outputs, self.free_cls(features[0]), self.free_reg(features[1]).relu()

    def maps_to_show(
        self, anchor_logits: Levels, _: Levels, free_logits: Levels, __: Levels
    ) -> list[dict[str, Tensor]]:
        return by_level(anchors=ops.best_scores(anchor_logits, None), free=ops.best_scores(free_logits, None))

    def _free_branch(self, logits: Levels, distances: Levels) -> tuple[Grid, Tensor, Tensor]:
        grid = Grid.of(self.point_generator, logits)
        boxes = distance2bbox(grid.points, ops.flatten_levels(distances) * DISTANCE_UNIT * grid.strides[:, None])
        return grid, ops.flatten_levels(logits), boxes

    def loss_by_feat(
        self,
        anchor_logits: Levels,
        deltas: Levels,
        free_logits: Levels,
        distances: Levels,
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        grid, logits, boxes = self._free_branch(free_logits, distances)
        objects = PaddedObjects.from_instances(batch_gt_instances)
        strides = boxes.new_tensor(self.point_generator.strides)[:, 0].contiguous()
        owners, ignored = self.level_selector.select(logits, boxes, objects, grid, strides)
        targets, labels = (part.flatten(0, 1) for part in objects.targets(owners, self.num_classes))

        positive = (owners >= 0).flatten()
        crowds = objects.in_crowds(batch_gt_instances_ignore, grid.points).flatten()
        count = reduce_mean(positive.sum().float()).clamp(min=1)
        logits = logits.masked_fill(ignored, ABSENT).flatten(0, 1)
        loss_cls = self.loss_cls(logits, labels, (positive | ~crowds).float(), avg_factor=count)
        loss_bbox = self.loss_free_bbox(boxes.flatten(0, 1), targets, positive.float(), avg_factor=count)
        for_anchors = list(map(learnable, batch_gt_instances, batch_img_metas))
        return dict(
            super().loss_by_feat(anchor_logits, deltas, for_anchors, batch_img_metas, batch_gt_instances_ignore),
            loss_free_cls=self.free_weight * loss_cls,
            loss_free_bbox=self.free_weight * loss_bbox,
            unmatched=objects.count_unmatched(owners),
        )

    @torch.no_grad()
    def predict_by_feat(
        self,
        anchor_logits: Levels,
        deltas: Levels,
        free_logits: Levels,
        distances: Levels,
        batch_img_metas: list[dict],
        cfg: OptConfigType = None,
        rescale: bool = False,
    ) -> InstanceList:
        """The best ``nms_pre`` scores of the chosen branches meet in one NMS."""
        cfg = cfg or self.test_cfg or {}
        branch = one_of('test_cfg.branch', cfg.get('branch', 'both'), ('both', 'anchor', 'free'))
        parts = [] if branch == 'anchor' else [self._free_branch(free_logits, distances)[1:]]
        if branch != 'free':
            parts += self._best_anchors(anchor_logits, deltas, count_before_nms(cfg))
        logits, boxes = (torch.cat(tensors, dim=1) for tensors in zip(*parts))
        return decode_with_nms(Candidates(logits, torch.ones_like(boxes[..., 0]), boxes), batch_img_metas, cfg, rescale)

    def _best_anchors(self, logits: Levels, deltas: Levels, count: int) -> list[tuple[Tensor, Tensor]]:
        """The (B, K, C) logits and (B, K, 4) boxes of each level's best anchors; no other is decoded."""
        best = []
        for index, (level_logits, level_deltas) in enumerate(zip(logits, deltas)):
            # (B, H * W * A, ·), in the order of the priors; a view, if the maps are channels-last
            scores, shifts = (
                ops.join_levels([maps]).view(len(maps), -1, maps.size(1) // self.num_base_priors)
                for maps in (level_logits, level_deltas)
            )
            rows = ops.at_most(scores.amax(dim=-1), count).indices
            kept_logits, kept_deltas = (ops.rows_at(part, rows).float() for part in (scores, shifts))
            priors = self.prior_generator.single_level_grid_priors(level_logits.shape[-2:], index, device=rows.device)
            priors = priors[rows.flatten()]
            best.append((kept_logits, self.bbox_coder.decode(priors, kept_deltas.flatten(0, 1)).view_as(kept_deltas)))
        return best
