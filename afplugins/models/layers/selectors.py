"""Networks that give each location a logit for "this is the one to keep"."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmdet.registry import MODELS
from mmdet.utils import OptConfigType
from mmengine.model import BaseModule, ModuleList, bias_init_with_prob
from torch import Tensor, nn

from afplugins import ops


@MODELS.register_module()
class ConvSelector(BaseModule):
    """The PSS paper's selector: convolutions on a tower's last feature, shared by all levels.

    ``prior_prob`` is the output at the start of training. ``norm_cfg`` defaults to group norm
    with 32 groups.
    """

    def __init__(
        self,
        in_channels: int,
        feat_channels: int = 256,
        stacked_convs: int = 2,
        kernel_size: int = 3,
        norm_cfg: OptConfigType = None,
        prior_prob: float = 0.5,
    ) -> None:
        bias = dict(type='Normal', name='predictor', std=0.01, bias=bias_init_with_prob(prior_prob))
        super().__init__(init_cfg=dict(type='Normal', layer='Conv2d', std=0.01, override=bias))
        norm_cfg = norm_cfg or dict(type='GN', num_groups=32)
        widths = [in_channels] + [feat_channels] * stacked_convs
        padding = kernel_size // 2
        self.convs = nn.Sequential(
            *(
                ConvModule(width, feat_channels, kernel_size, padding=padding, norm_cfg=norm_cfg)
                for width in widths[:-1]
            )
        )
        self.predictor = nn.Conv2d(widths[-1], 1, kernel_size, padding=padding)

    def forward(
        self, features: Sequence[Tensor], class_logits: Sequence[Tensor], factor_logits: Sequence[Tensor] | None
    ) -> list[Tensor]:
        """Each argument holds one map a level; the result is one (B, 1, H, W) map a level."""
        return [self.predictor(self.convs(level)) for level in features]


@MODELS.register_module()
class PerLevelSelector(BaseModule):
    """A ``ConvSelector``, with these options, for each level, as in YOLOX's end-to-end variant."""

    def __init__(self, num_levels: int, **options: Any) -> None:
        super().__init__()
        self.levels = ModuleList(ConvSelector(**options) for _ in range(num_levels))

    def forward(
        self, features: Sequence[Tensor], class_logits: Sequence[Tensor], factor_logits: Sequence[Tensor] | None
    ) -> list[Tensor]:
        return [selector([level], (), None)[0] for selector, level in zip(self.levels, features, strict=True)]


@MODELS.register_module()
class ScoreAwareSelector(ConvSelector):
    """A narrow selector that also sees how the base's score compares with its neighbours'.

    Being told where the peaks are, it need not work that out from the feature.
    """

    def __init__(
        self,
        in_channels: int,
        feat_channels: int = 32,
        stacked_convs: int = 2,
        kernel_size: int = 3,
        norm_cfg: OptConfigType = None,
        prior_prob: float = 0.5,
        cue_gain: float = 10,
    ) -> None:
        norm_cfg = norm_cfg or dict(type='GN', num_groups=1)
        super().__init__(in_channels + 3, feat_channels, stacked_convs, kernel_size, norm_cfg, prior_prob)
        self.cue_gain = cue_gain  # lets three channels count beside a wide feature

    def forward(
        self, features: Sequence[Tensor], class_logits: Sequence[Tensor], factor_logits: Sequence[Tensor] | None
    ) -> list[Tensor]:
        cues = ops.peak_cues(ops.best_scores(class_logits, factor_logits))
        inputs = [
            # cat keeps a channels-last layout only if every part has it.
            torch.cat([level, (self.cue_gain * cue).to(level.dtype, memory_format=torch.channels_last)], dim=1)
            for level, cue in zip(features, cues)
        ]
        return super().forward(inputs, class_logits, factor_logits)


@MODELS.register_module()
class PeakSelector(ConvSelector):
    """A narrow selector that sees nothing but how each score compares with its neighbours'.

    With no feature to wade through, it learns in a few hundred steps, on any head.
    """

    def __init__(
        self, in_channels: int = 0, feat_channels: int = 32, stacked_convs: int = 2, cue_gain: float = 20
    ) -> None:
        super().__init__(9, feat_channels, stacked_convs, norm_cfg=dict(type='GN', num_groups=1))
        self.cue_gain = cue_gain

    def forward(
        self, features: Sequence[Tensor], class_logits: Sequence[Tensor], factor_logits: Sequence[Tensor] | None
    ) -> list[Tensor]:
        cues = ops.dominance_cues(ops.best_scores(class_logits, factor_logits))
        inputs = [(self.cue_gain * level).contiguous(memory_format=torch.channels_last) for level in cues]
        return super().forward(inputs, class_logits, factor_logits)
