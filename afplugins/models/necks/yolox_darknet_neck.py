from collections.abc import Sequence
from typing import Any

from mmcv.cnn import ConvModule
from mmdet.models import YOLOV3Neck
from mmdet.models.backbones.csp_darknet import SPPBottleneck
from mmdet.registry import MODELS
from torch import Tensor, nn

LAYER: dict = dict(
    norm_cfg=dict(type='BN', momentum=0.03, eps=0.001), act_cfg=dict(type='LeakyReLU', negative_slope=0.1)
)


@MODELS.register_module()
class YOLOXDarknetNeck(YOLOV3Neck):
    """YOLOv3's neck with SPP, then the 1×1 stems that bring each level to the head's width.

    As in the stock neck, ``in_channels`` and ``out_channels`` start at the coarsest level. The
    outputs start at the finest, as ``YOLOXHead`` expects. ``stem_channels=None`` leaves out the stems.
    """

    def __init__(
        self,
        in_channels: Sequence[int] = (1024, 512, 256),
        out_channels: Sequence[int] = (512, 256, 128),
        stem_channels: int | None = 256,
        init_cfg: Any = None,
        **layer_cfgs: dict,
    ) -> None:
        layer = {**LAYER, **layer_cfgs}
        super().__init__(len(in_channels), in_channels, out_channels, init_cfg=init_cfg, **layer)
        self.detect1.conv3 = SPPBottleneck(2 * out_channels[0], out_channels[0], **layer)
        self.stems = nn.ModuleList(
            ConvModule(width, stem_channels, 1, **layer) if stem_channels else nn.Identity()
            for width in reversed(out_channels)
        )

    def forward(self, feats: Sequence[Tensor]) -> tuple[Tensor, ...]:
        return tuple(stem(level) for stem, level in zip(self.stems, reversed(super().forward(feats))))
