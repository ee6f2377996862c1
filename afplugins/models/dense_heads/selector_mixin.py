"""Positive sample selection (Zhou et al. 2021, arXiv 2101.11782) on top of a stock dense head."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import torch
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.registry import MODELS, TASK_UTILS
from mmdet.utils import InstanceList, OptConfigType, OptInstanceList
from mmengine.model import initialize
from mmengine.structures import InstanceData
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.layers.taps import recorded_inputs
from afplugins.models.losses.selection_loss import SelectionLoss
from afplugins.models.task_modules import OneToOneAssigner, PaddedObjects, decode_without_nms
from afplugins.options import one_of

Levels = Sequence[Tensor]


class Grid(NamedTuple):
    """The P locations of all levels."""

    priors: Tensor  # (P, 2) points or (P, 4) anchors
    points: Tensor  # (P, 2)
    strides: Tensor  # (P,)


class SelectorMixin(BaseDenseHead):
    """Make a head NMS-free: a selector learns which of an object's locations to keep.

    List it before a stock head that returns class logits, box outputs and a score factor's logits
    for each level, and fill in the three abstract methods. The stock head's layers, loss and
    checkpoint keys stay as they are.

    Args:
        selector: The selector network; by default the paper's.
        selector_input: The tower, 'reg' or 'cls', whose last feature the selector reads.
        stop_grad: What the selector's losses may not change. 'all': anything of the base.
            'feature': the base through the selector's input, though they reach it through the
            class and centerness scores. 'none': joint training.
        center_radius: An object's candidates lie in its box, within this many strides of its
            centre. With None they are the stock head's own positives.
        loss_pss, loss_rank: See ``SelectionLoss``.
    """

    def __init__(
        self,
        *args: Any,
        selector: OptConfigType = None,
        selector_input: Literal['reg', 'cls'] = 'reg',
        stop_grad: Literal['all', 'feature', 'none'] = 'all',
        center_radius: float | None = None,
        loss_pss: OptConfigType = None,
        loss_rank: OptConfigType = None,
        **stock_arguments: Any,
    ) -> None:
        super().__init__(*args, **stock_arguments)
        if not self.use_sigmoid_cls or self.num_base_priors != 1:
            raise ValueError('A selector needs sigmoid class scores and one prior at each location.')
        self.selector_input = one_of('selector_input', selector_input, ('reg', 'cls'))
        self.stop_grad = one_of('stop_grad', stop_grad, ('all', 'feature', 'none'))
        self.center_radius = center_radius
        with torch.random.fork_rng(devices=[]):  # see init_weights
            self.selector = MODELS.build(
                {'type': 'ConvSelector', 'in_channels': self.feat_channels, **(selector or {})}
            )
        self.loss_selection = SelectionLoss(loss_pss, loss_rank)
        self.one_to_one: OneToOneAssigner = TASK_UTILS.build(
            {'type': 'OneToOneAssigner', **(self.train_cfg or {}).get('one_to_one', {})}
        )

    def init_weights(self) -> None:
        """The selector draws its random numbers last, so one seed gives one base, with a selector or without."""
        selector = self._modules.pop('selector')
        super().init_weights()
        self.selector = selector
        selector.init_weights()
        init_cfgs = self.init_cfg if isinstance(self.init_cfg, list) else [self.init_cfg]
        initialize(self, [cfg for cfg in init_cfgs if cfg and cfg['type'] == 'Pretrained'])

    @abstractmethod
    def predictors(self) -> dict[str, nn.Module]:
        """The layers that take the last feature of the 'cls' and 'reg' towers, once for each level."""

    @abstractmethod
    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        """Turn (B, P, 4) outputs into boxes in input pixels."""

    @abstractmethod
    def stock_labels(self, sizes: list, batch_gt_instances: InstanceList, batch_img_metas: list[dict]) -> Tensor:
        """The (B, P) class targets that the stock head gives maps of these sizes."""

    def forward(self, x: Levels) -> tuple[Levels, ...]:
        """The stock head's outputs, then the selector's logits."""
        with recorded_inputs(self.predictors()[self.selector_input]) as features:
            class_logits, box_outputs, factor_logits = super().forward(x)
        if self.stop_grad != 'none':
            features = [level.detach() for level in features]
        return class_logits, box_outputs, factor_logits, self.selector(features, class_logits, factor_logits)

    def loss_by_feat(
        self,
        class_logits: Levels,
        box_outputs: Levels,
        factor_logits: Levels,
        selector_logits: Levels,
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        """The stock head's losses, the selector's, and ``unmatched``: how many objects got no location."""
        # Autocast refuses a cross-entropy on probabilities.
        with torch.autocast(class_logits[0].device.type, enabled=False):
            sizes = [level.shape[-2:] for level in class_logits]
            grid = self._grid(class_logits)
            scores = ops.flatten_levels(class_logits).sigmoid() * ops.flatten_levels(factor_logits).sigmoid()
            scores = scores.detach() if self.stop_grad == 'all' else scores
            scores = scores * ops.flatten_levels(selector_logits).sigmoid()  # (B, P, C)
            boxes = self.decode_boxes(grid, ops.flatten_levels(box_outputs).detach())
            ops.require_no_nan(scores, boxes)

            objects = PaddedObjects.from_instances(batch_gt_instances)
            predictions = [
                InstanceData(scores=image_logits, bboxes=image_boxes, priors=grid.priors)
                for image_logits, image_boxes in zip(scores.detach().logit(), boxes)
            ]
            if self.center_radius is None:
                candidates = self._stock_positives(sizes, batch_gt_instances, batch_img_metas)
            else:
                candidates = ops.inside_boxes(objects.boxes, grid.points)
                candidates &= ops.near_centers(objects.boxes, grid.points, self.center_radius * grid.strides)
            locations = self.one_to_one.assign_batch(predictions, batch_gt_instances, batch_img_metas, candidates)
            ignored = ops.inside_boxes(objects.ignored(batch_gt_instances_ignore).boxes, grid.points).any(dim=1)
            losses = self.loss_selection(scores, locations, objects.labels, ignored)

        stock_losses = super().loss_by_feat(
            class_logits,
            box_outputs,
            factor_logits,
            batch_gt_instances,
            batch_img_metas,
            batch_gt_instances_ignore,
        )
        return {**stock_losses, **losses, 'unmatched': (objects.valid & (locations < 0)).sum().float()}

    def predict_by_feat(
        self,
        class_logits: Levels,
        box_outputs: Levels,
        factor_logits: Levels,
        selector_logits: Levels,
        *,
        batch_img_metas: list[dict],
        cfg: OptConfigType = None,
        rescale: bool = False,
    ) -> InstanceList:
        """Decode without NMS. With ``with_selector=False`` in ``test_cfg``, the base's scores alone rank the boxes."""
        cfg = cfg or self.test_cfg or {}
        factors = ops.flatten_levels(factor_logits).sigmoid()
        if cfg.get('with_selector', True):
            factors = factors * ops.flatten_levels(selector_logits).sigmoid()
        boxes = self.decode_boxes(self._grid(class_logits), ops.flatten_levels(box_outputs))
        return decode_without_nms(
            ops.flatten_levels(class_logits), factors[..., 0], boxes, batch_img_metas, cfg, rescale
        )

    def _grid(self, maps: Levels) -> Grid:
        # In float32 whatever the maps are: bfloat16 would move points by pixels.
        sizes = [level.shape[-2:] for level in maps]
        levels = self.prior_generator.grid_priors(sizes, dtype=torch.float32, device=maps[0].device)
        strides = [level.new_full((len(level),), x) for level, (x, _) in zip(levels, self.prior_generator.strides)]
        priors = torch.cat(levels)
        return Grid(priors, priors if priors.size(1) == 2 else ops.box_centers(priors), torch.cat(strides))

    def _stock_positives(self, sizes: list, batch_gt_instances: InstanceList, batch_img_metas: list[dict]) -> Tensor:
        """(B, G, P). Stock heads discard which object owns a location, so each object gets a label of its own."""
        count = max(map(len, batch_gt_instances))
        names = self.num_classes + 1 + torch.arange(count, device=batch_gt_instances[0].labels.device)
        renamed = [InstanceData(bboxes=gt.bboxes, labels=names[: len(gt)]) for gt in batch_gt_instances]
        return self.stock_labels(sizes, renamed, batch_img_metas)[:, None] == names[:, None]
