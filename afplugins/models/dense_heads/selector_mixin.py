"""Positive sample selection (Zhou et al. 2021, arXiv 2101.11782) on top of a stock dense head."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, Literal, NamedTuple

import torch
from mmdet.registry import MODELS, TASK_UTILS
from mmdet.utils import InstanceList, OptConfigType, OptInstanceList
from mmengine.model import initialize
from mmengine.structures import InstanceData
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.dense_heads.nms_free_mixin import NmsFreeMixin
from afplugins.models.layers.taps import recorded_inputs
from afplugins.models.losses.selection_loss import SelectionLoss
from afplugins.models.task_modules import Candidates, Grid, Levels, OneToOneAssigner, PaddedObjects
from afplugins.options import one_of


class BaseOutputs(NamedTuple):
    """What a selector needs of a stock head's outputs."""

    class_logits: Levels
    box_outputs: Levels
    factor_logits: Levels | None = None  # centerness or objectness


class SelectorMixin(NmsFreeMixin):
    """Make a head NMS-free: a selector learns which of an object's locations to keep.

    List it before a stock head and write ``predictors`` and ``decode_boxes``. The stock head's
    layers, loss and checkpoint keys stay as they are.

    Args:
        selector: The selector network; by default the paper's.
        selector_input: The tower, 'reg' or 'cls', whose last feature the selector reads.
        stop_grad: What the selector's losses may not change. 'all': anything of the base.
            'feature': the base through the selector's input, though they reach it through the
            class and centerness scores. 'none': joint training.
        center_radius: An object's candidates lie in its box, within this many strides of its
            centre. With None they are the stock head's own positives, from ``stock_labels``.
        loss_pss, loss_rank: See ``SelectionLoss``.
    """

    # The least center_radius within which the stock head is sure to have positives. With less, an
    # object's candidates may all be locations that the base learnt to score zero.
    POSITIVES_RADIUS = 1.5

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
        if not self.use_sigmoid_cls or self.prior_generator.num_base_priors[0] != 1:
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
        """The layers that take the last feature of the 'cls' and 'reg' towers: one for all levels, or a list."""

    @abstractmethod
    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        """Turn (B, P, N) outputs into (B, P, 4) boxes in input pixels."""

    def unpack(self, stock_outputs: Sequence[Levels]) -> BaseOutputs:
        """Override this if the stock head returns other things, or in another order."""
        return BaseOutputs(*stock_outputs)

    def stock_labels(self, sizes: list, batch_gt_instances: InstanceList, batch_img_metas: list[dict]) -> Tensor:
        """The (B, P) class targets that the stock head gives maps of these sizes."""
        raise ValueError(f'{type(self).__name__} cannot tell its positives to the selector: set center_radius.')

    def forward(self, x: Levels) -> tuple[Levels, ...]:
        """The stock head's outputs, then the selector's logits."""
        predictor = self.predictors()[self.selector_input]
        with recorded_inputs(*(predictor if isinstance(predictor, nn.ModuleList) else [predictor])) as features:
            outputs = super().forward(x)
        base = self.unpack(outputs)
        return *outputs, self.select(features, base.class_logits, base.factor_logits)

    def select(self, features: Levels, class_logits: Levels, factor_logits: Levels | None) -> Levels:
        if self.stop_grad != 'none':
            features = [level.detach() for level in features]
        return self.selector(features, class_logits, factor_logits)

    def candidates(self, outputs: Sequence[Levels], cfg: dict) -> Candidates:
        """With ``with_selector=False`` in ``cfg``, the base's scores alone rank the boxes."""
        base = self.unpack(outputs[:-1])
        logits = ops.flatten_levels(base.class_logits)
        factors = torch.ones_like(logits[..., 0])
        for maps in (base.factor_logits, outputs[-1] if cfg.get('with_selector', True) else None):
            if maps is not None:
                factors = factors * ops.flatten_levels(maps)[..., 0].sigmoid()
        boxes = self.decode_boxes(self.grid(base.class_logits), ops.flatten_levels(base.box_outputs).detach())
        return Candidates(logits, factors, boxes)

    def loss_by_feat(self, *arguments: Any, **named: Any) -> dict[str, Tensor]:
        """Takes the outputs of ``forward``, however many, then the ground truth as in the stock head.

        Returns the selector's losses, ``unmatched`` (how many objects got no location) and, unless
        the base is frozen, the stock head's losses.
        """
        outputs = list(takewhile(lambda part: torch.is_tensor(part[0]), arguments))
        truth = arguments[len(outputs) :]
        # Autocast refuses a cross-entropy on probabilities.
        with torch.autocast(outputs[0][0].device.type, enabled=False):
            losses = self._selector_losses(outputs, *truth, **named)
        if not any(parameter.requires_grad for parameter in self.predictors()['cls'].parameters()):
            return losses
        return {**super().loss_by_feat(*outputs[:-1], *truth, **named), **losses}

    def _selector_losses(
        self,
        outputs: Sequence[Levels],
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        logits, factors, boxes = self.candidates(outputs, dict(with_selector=False))
        scores = logits.sigmoid() * factors[..., None]
        scores = scores.detach() if self.stop_grad == 'all' else scores
        scores = scores * ops.flatten_levels(outputs[-1]).sigmoid()  # (B, P, C)
        ops.require_no_nan(scores, boxes)

        grid, objects = self.grid(outputs[-1]), PaddedObjects.from_instances(batch_gt_instances)
        predictions = grid.predictions(scores.detach().logit(), boxes)
        if self.center_radius is None:
            sizes = [level.shape[-2:] for level in outputs[-1]]
            allowed = self._stock_positives(sizes, batch_gt_instances, batch_img_metas)
        else:
            allowed = grid.center_region(objects.boxes, self.center_radius)
        locations = self.one_to_one.assign_batch(predictions, batch_gt_instances, batch_img_metas, allowed)
        ignored = objects.in_crowds(batch_gt_instances_ignore, grid.points)
        losses = self.loss_selection(scores, locations, objects.labels, ignored)
        return dict(losses, unmatched=(objects.valid & (locations < 0)).sum().float())

    def _stock_positives(self, sizes: list, batch_gt_instances: InstanceList, batch_img_metas: list[dict]) -> Tensor:
        """(B, G, P). Stock heads discard which object owns a location, so each object gets a label of its own."""
        count = max(map(len, batch_gt_instances))
        names = self.num_classes + 1 + torch.arange(count, device=batch_gt_instances[0].labels.device)
        renamed = [InstanceData(bboxes=gt.bboxes, labels=names[: len(gt)]) for gt in batch_gt_instances]
        return self.stock_labels(sizes, renamed, batch_img_metas)[:, None] == names[:, None]
