from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import torch
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.registry import MODELS
from mmdet.structures import SampleList
from mmdet.utils import InstanceList, OptConfigType, OptMultiConfig
from mmengine.structures import InstanceData
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.task_modules.keypoint_targets import KeypointTargets
from afplugins.models.task_modules.padded_objects import PaddedObjects
from afplugins.models.task_modules.views import View, merge_views

Stacks = Sequence[Sequence[Tensor]]  # for each stack, one map for each kind of keypoint


class KeypointHead(BaseDenseHead):
    """What the keypoint heads share: a heatmap and offsets for each kind of keypoint, on each stack.

    Args:
        num_stacks: How many outputs of one size the backbone or neck gives. Each has its own
            branches and loss; inference runs only the last's.
        kernel_size: Of the first of each branch's two convolutions.
        min_overlap: Sets the Gaussians' radius; by default the method's own.
        prior_logit: The heatmaps' initial bias.
        test_cfg: Options of the head's decode and of ``merge_views``.
    """

    SIGMAS: ClassVar[dict[str, float]]  # the kinds of keypoint, with their Gaussians' width in deviations
    WITH_OFFSETS: ClassVar[tuple[str, ...]]  # the first kinds
    RADIUS: ClassVar[tuple[Callable[[Tensor, float], Tensor], float]]  # the rule and its overlap
    TEST_DEFAULTS: ClassVar[dict]

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        feat_channels: int = 256,
        num_stacks: int = 1,
        kernel_size: int = 3,
        min_overlap: float | None = None,
        prior_logit: float = -2.19,
        loss_heatmap: OptConfigType = None,
        loss_offset: OptConfigType = None,
        train_cfg: OptConfigType = None,
        test_cfg: OptConfigType = None,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.num_classes = num_classes
        self.in_channels = in_channels
        self.feat_channels = feat_channels
        self.num_stacks = num_stacks
        self.kernel_size = kernel_size
        self.prior_logit = prior_logit
        self.min_overlap = min_overlap or self.RADIUS[1]
        self.train_cfg = train_cfg
        self.test_cfg = {**self.TEST_DEFAULTS, **(test_cfg or {})}
        self.loss_heatmap = MODELS.build(loss_heatmap or dict(type='GaussianFocalLoss'))
        self.loss_offset = MODELS.build(loss_offset or dict(type='SmoothL1Loss'))
        self.heatmaps = self.per_stack(list(self.SIGMAS), lambda _: self.branch(num_classes, bias=prior_logit))
        self.offsets = self.per_stack(self.WITH_OFFSETS, lambda _: self.branch(2))

    def per_stack(self, names: Sequence[str], build: Callable[[str], nn.Module]) -> Any:
        """Layers indexed by stack, then by name."""
        return nn.ModuleList(nn.ModuleDict({name: build(name) for name in names}) for _ in range(self.num_stacks))

    def branch(self, out_channels: int, in_channels: int | None = None, bias: float | None = None) -> nn.Sequential:
        hidden = nn.Conv2d(
            in_channels or self.in_channels, self.feat_channels, self.kernel_size, padding=self.kernel_size // 2
        )
        predictor = nn.Conv2d(self.feat_channels, out_channels, 1)
        if bias is not None:
            nn.init.constant_(predictor.get_parameter('bias'), bias)
        return nn.Sequential(hidden, nn.ReLU(inplace=True), predictor)

    def stacks_to_run(self, x: Sequence[Tensor], last_only: bool) -> range:
        if len(x) != self.num_stacks:
            raise ValueError(
                f'{type(self).__name__} has num_stacks={self.num_stacks} but was given {len(x)} maps. '
                'After a neck with several levels, keep one with PickLevel.'
            )
        return range(self.num_stacks)[-1 if last_only else 0 :]

    def targets(self, objects: PaddedObjects, points: Tensor, heatmaps: Stacks, metas: list[dict]) -> KeypointTargets:
        radius_of = partial(self.RADIUS[0], min_overlap=self.min_overlap)  # type: ignore[call-arg]
        shapes = metas[0]['batch_input_shape'], heatmaps[0][0].shape
        return KeypointTargets.build(objects, points, *shapes, radius_of, list(self.SIGMAS.values()))

    def focal_loss(self, stacks: Stacks, targets: Sequence[Tensor], weights: Sequence[Tensor] | None = None) -> Tensor:
        """Each map's loss over its number of peaks; summed over the maps and averaged over the stacks."""

        def summed(logits: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
            scores = logits.float().sigmoid().clamp(1e-4, 1 - 1e-4)
            return self.loss_heatmap(scores, target, weight=weight, reduction_override='sum')

        counts = [(target == 1).count_nonzero().clamp(min=1) for target in targets]
        terms = [
            ops.sum_in_chunks(summed, logits, targets[kind], *([weights[kind]] if weights else [])) / counts[kind]
            for stack in stacks
            for kind, logits in enumerate(stack)
        ]
        loss = torch.stack(terms).sum() / len(stacks)
        ops.require_no_nan(loss)
        return loss

    def offset_loss(self, stacks: Stacks, targets: KeypointTargets) -> Tensor:
        weight, count = targets.valid[..., None], targets.valid.sum() + 1e-4
        terms = [
            self.loss_offset(targets.read(maps, kind), targets.offsets[:, :, kind], weight=weight, avg_factor=count)
            for stack in stacks
            for kind, maps in enumerate(stack)
        ]
        return torch.stack(terms).sum() / len(stacks)

    def options(self, *names: str) -> dict:
        return {name: self.test_cfg[name] for name in names if name in self.test_cfg}

    @abstractmethod
    def decode(self, outputs: Sequence[Stacks], batch_img_metas: list[dict], rescale: bool) -> list[View]:
        """What the last stack of ``forward``'s outputs proposes in each image."""

    def merge(self, views: Sequence[View], **overrides: Any) -> InstanceData:
        """The detections of one image, from all its views."""
        return merge_views([view.found for view in views], {**self.test_cfg, **overrides})

    def predict(self, x: Sequence[Tensor], batch_data_samples: SampleList, rescale: bool = False) -> InstanceList:
        metas = [sample.metainfo for sample in batch_data_samples]
        return self.predict_by_feat(*self(x, last_only=True), batch_img_metas=metas, rescale=rescale)

    def predict_by_feat(self, *outputs: Stacks, batch_img_metas: list[dict], rescale: bool = False) -> InstanceList:
        return [self.merge([view]) for view in self.decode(outputs, batch_img_metas, rescale)]

    def maps_to_show(self, heatmaps: Stacks, *others: Stacks) -> list[dict[str, Tensor]]:
        """Rows of named (C, H, W) probabilities of the first image."""
        return [{name: maps[0].float().sigmoid() for name, maps in zip(self.SIGMAS, heatmaps[-1])}]
