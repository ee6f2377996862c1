"""A convolution for the CPU, which adds the shortcut and applies the activation while its result is still in cache.

oneDNN's operators here are those that ``torch.compile`` emits, without its minutes of compiling for each input size.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn

from afplugins import ops

# Below these, Winograd's transforms or its fourfold weights cost more than its products save.
WINOGRAD_CHANNELS, WINOGRAD_CELLS = 128, 192


class Activation(NamedTuple):
    onednn: tuple  # its name, parameters and algorithm there
    in_place: Callable[[Tensor], object]


NONE = Activation(('none', [], ''), nn.Identity())
RELU = Activation(('relu', [], ''), torch.relu_)


class FusedConv(nn.Module):
    def __init__(self, conv: nn.Conv2d, activation: Activation = NONE) -> None:
        super().__init__()
        self.weight, self.bias = conv.weight, conv.bias
        self.geometry = conv.padding, conv.stride, conv.dilation, conv.groups
        self.activation = activation
        self.suits_winograd = (
            conv.weight.dtype == torch.float32  # bfloat16 would round its transforms too much
            and (conv.kernel_size, *self.geometry) == ((3, 3), (1, 1), (1, 1), (1, 1), 1)
            and min(conv.in_channels, conv.out_channels) >= WINOGRAD_CHANNELS
        )

    def forward(self, x: Tensor, shortcut: Tensor | None = None, overwrite_shortcut: bool = False) -> Tensor:
        if not x.is_cpu:
            raise RuntimeError('This model was accelerated for the CPU. Move a model first, then accelerate it.')
        x = x.to(self.weight.dtype, memory_format=torch.channels_last)
        if self.suits_winograd and x.size(2) * x.size(3) >= WINOGRAD_CELLS:
            return self._by_winograd(x, shortcut)
        layer, activation = (self.weight, self.bias, *self.geometry), self.activation.onednn
        if shortcut is None:
            return torch.ops.mkldnn._convolution_pointwise(x, *layer, *activation)
        shortcut = shortcut.to(x.dtype, memory_format=torch.channels_last)
        if overwrite_shortcut:  # fresh memory for a large map costs more than a 1×1 convolution
            return torch.ops.mkldnn._convolution_pointwise_.binary(shortcut, x, *layer, 'add', 1.0, *activation)
        return torch.ops.mkldnn._convolution_pointwise.binary(x, shortcut, *layer, 'add', 1.0, *activation)

    @cached_property
    def _winograd_kernel(self) -> Tensor:
        """Made on first use, so that a layer that meets only small maps never holds one."""
        return ops.winograd_kernel(self.weight)

    @torch.no_grad()
    def _by_winograd(self, x: Tensor, shortcut: Tensor | None) -> Tensor:
        result = x.new_empty(len(x), *x.shape[2:], len(self.weight))  # (B, H, W, K)
        for index, image in enumerate(x.movedim(1, -1)):
            for rows, products in ops.winograd_bands(image, self._winograd_kernel):
                band = torch.add(products, 0 if self.bias is None else self.bias, out=result[index, rows])
                if shortcut is not None:
                    band += shortcut[index].movedim(0, -1)[rows]
                self.activation.in_place(band)
        return result.movedim(-1, 1)
