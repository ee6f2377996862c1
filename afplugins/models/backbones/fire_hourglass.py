"""CornerNet-Squeeze's backbone (Law et al. 2019, arXiv 1904.08900)."""

from collections.abc import Sequence

import torch
from mmcv.cnn import ConvModule
from mmdet.models.backbones.resnet import BasicBlock
from mmdet.models.layers import ResLayer
from mmdet.registry import MODELS
from torch import Tensor, nn

from afplugins.models.backbones.hourglass import KeypointHourglassNet


class Fire(nn.Module):
    """Squeeze to half the width, then expand by a 1×1 and a depthwise 3×3 convolution side by side."""

    def __init__(self, in_channels: int, out_channels: int, stride: int = 1) -> None:
        super().__init__()
        half = out_channels // 2
        self.squeeze = ConvModule(in_channels, half, 1, norm_cfg=dict(type='BN'), act_cfg=None)
        self.pointwise = nn.Conv2d(half, half, 1, stride, bias=False)
        self.depthwise = nn.Conv2d(half, half, 3, stride, padding=1, groups=half, bias=False)
        self.norm = nn.BatchNorm2d(out_channels)
        self.with_shortcut = stride == 1 and in_channels == out_channels

    def forward(self, x: Tensor) -> Tensor:
        squeezed = self.squeeze(x)
        out = self.norm(torch.cat([self.pointwise(squeezed), self.depthwise(squeezed)], dim=1))
        return (out.add_(x) if self.with_shortcut else out).relu_()


class FireHourglass(nn.Module):
    """One level, named like the stock ``HourglassModule``, with the next level inside it."""

    def __init__(self, widths: Sequence[int], blocks: Sequence[int]) -> None:
        super().__init__()
        outer, inner = widths[:2]

        def same(width: int, count: int) -> list[Fire]:
            return [Fire(width, width) for _ in range(count)]

        self.up1 = nn.Sequential(*same(outer, blocks[0]))
        self.low1 = nn.Sequential(Fire(outer, inner, stride=2), *same(inner, blocks[0] - 1))
        self.low2: nn.Module = (
            FireHourglass(widths[1:], blocks[1:]) if len(widths) > 2 else nn.Sequential(*same(inner, blocks[1]))
        )
        self.low3 = nn.Sequential(*same(inner, blocks[0] - 1), Fire(inner, outer))
        self.up2 = nn.ConvTranspose2d(outer, outer, 4, stride=2, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        # An odd side comes back one too long.
        return self.up1(x) + self.up2(self.low3(self.low2(self.low1(x))))[..., : x.size(2), : x.size(3)]


@MODELS.register_module()
class FireHourglassNet(KeypointHourglassNet):
    """Stacked hourglasses of fire modules. Each stack gives one map of ``feat_channel`` at stride 8."""

    def __init__(
        self,
        num_stacks: int = 2,
        stage_channels: Sequence[int] = (256, 256, 384, 384, 512),
        stage_blocks: Sequence[int] = (2, 2, 2, 2, 4),
        feat_channel: int = 256,
    ) -> None:
        if len(stage_channels) != len(stage_blocks) or len(stage_channels) < 2:
            raise ValueError('stage_channels and stage_blocks need the same length, of at least 2.')
        width = stage_channels[0]
        # The stem and the links between stacks are the stock ones; the smallest hourglass stands in until replaced.
        super().__init__(
            downsample_times=1,
            num_stacks=num_stacks,
            stage_channels=(width, width),
            stage_blocks=(1, 1),
            feat_channel=feat_channel,
        )
        self.stem.append(ResLayer(BasicBlock, width, width, 1, stride=2))
        self.hourglass_modules = nn.ModuleList(FireHourglass(stage_channels, stage_blocks) for _ in range(num_stacks))
