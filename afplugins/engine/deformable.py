"""mmcv's deformable convolutions without its CPU kernels, which take one channel at a time on one thread."""

from functools import partial
from typing import Any

import torch.nn.functional as F
from mmcv.ops import DeformConv2d, DeformConv2dPack, ModulatedDeformConv2d, ModulatedDeformConv2dPack
from torch import Tensor, nn
from torch.nn.modules.utils import _pair

from afplugins import ops

KINDS = (DeformConv2d, DeformConv2dPack, ModulatedDeformConv2d, ModulatedDeformConv2dPack)


def deformable_forward(layer: Any, x: Tensor, offset: Tensor | None = None, mask: Tensor | None = None) -> Tensor:
    """The layer's ``forward``, to which a GPU and groups are left."""
    if not (x.is_cpu and layer.groups == layer.deform_groups == 1):
        return type(layer).forward(layer, *(part.contiguous() for part in (x, offset, mask) if part is not None))
    if offset is None:
        offset = layer.conv_offset(x)
        if isinstance(layer, ModulatedDeformConv2d):
            taps = offset.size(1) // 3
            offset, mask = offset[:, : 2 * taps], offset[:, 2 * taps :].sigmoid()
    geometry = map(_pair, (layer.kernel_size, layer.stride, layer.padding, layer.dilation))
    columns = ops.deformable_columns(x, offset, *geometry, mask=mask)  # type: ignore[misc]
    weight = layer.weight.permute(0, 2, 3, 1).flatten(1)
    return F.linear(columns, weight, getattr(layer, 'bias', None)).permute(0, 3, 1, 2)


def speed_up_deformable_layers(model: nn.Module) -> nn.Module:
    for layer in model.modules():
        if type(layer) in KINDS:
            layer.forward = partial(deformable_forward, layer)
    return model
