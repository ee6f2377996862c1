from typing import Any

from mmcv.cnn.vgg import make_vgg_layer
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor, nn

STAGES = ((3, 64, 2), (64, 128, 2), (128, 256, 4), (256, 512, 4))  # widths in and out, and convolutions
THIRD_POOL = 18


@MODELS.register_module()
class DenseBoxVGG(BaseModule):
    """VGG-19's first 12 convolutions, under torchvision's and timm's keys. It returns conv3_4 and conv4_4."""

    def __init__(self, init_cfg: Any = None) -> None:
        super().__init__(init_cfg or dict(type='Kaiming', layer='Conv2d'))
        self.features = nn.Sequential(*[layer for stage in STAGES for layer in make_vgg_layer(*stage)][:-1])

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        conv3_4 = self.features[:THIRD_POOL](x)
        return conv3_4, self.features[THIRD_POOL:](conv3_4)
