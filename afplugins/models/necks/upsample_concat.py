from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmdet.registry import MODELS
from mmengine.model import BaseModule
from torch import Tensor


@MODELS.register_module()
class UpsampleConcat(BaseModule):
    """DenseBox's fusion: each map is upsampled bilinearly to the first one's size, and all are concatenated."""

    def forward(self, maps: Sequence[Tensor]) -> tuple[Tensor]:
        finest, *others = maps
        upsampled = [F.interpolate(level, finest.shape[-2:], mode='bilinear') for level in others]
        return (torch.cat([finest, *upsampled], dim=1),)
