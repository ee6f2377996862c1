"""Run a detector's network in reduced precision, and its losses and decoding in float32."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from mmcv.ops import DeformConv2d, ModulatedDeformConv2d
from mmdet.models import CenterNetHead, SingleStageDetector
from mmengine.utils import apply_to
from torch import Tensor, nn

# mmcv's kernels for these take neither bfloat16 nor the channels-last layout.
FLOAT32_LAYERS = (DeformConv2d, ModulatedDeformConv2d)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == 'cuda':
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == 'cpu' and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def network_parts(model: nn.Module) -> list[nn.Module]:
    """The modules that may run in reduced precision, in the order in which they run."""
    names = ['backbone', 'neck']
    # CenterNetHead returns probabilities, which reduced precision rounds into flat, repeated peaks.
    if isinstance(model, SingleStageDetector) and not isinstance(model.bbox_head, CenterNetHead):
        names.append('bbox_head')
    return [part for name in names if (part := getattr(model, name, None)) is not None]


def _channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last) if x.dim() == 4 else x


def _plain_float32(x: Tensor) -> Tensor:
    """Stock decoders call ``view`` on maps, so the layout goes back too."""
    return x.contiguous().float() if x.is_floating_point() else x


class _Autocast:
    """A module's ``forward`` under autocast, with its input and output tensors converted."""

    def __init__(self, module: nn.Module, dtype: torch.dtype, before: Callable, after: Callable) -> None:
        self.module, self.dtype, self.before, self.after = module, dtype, before, after

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        device = next(self.module.parameters()).device.type
        with torch.autocast(device, self.dtype, enabled=self.dtype != torch.float32):
            outputs = type(self.module).forward(self.module, *apply_to(args, torch.is_tensor, self.before), **kwargs)
        return apply_to(outputs, torch.is_tensor, self.after)


def run_network_in(model: nn.Module, dtype: torch.dtype) -> ExitStack:
    """Run the network channels-last, under autocast to ``dtype``, until the returned stack is closed."""
    undo = ExitStack()

    def wrap(module: nn.Module, dtype: torch.dtype, before: Callable, after: Callable) -> None:
        module.forward = _Autocast(module, dtype, before, after)
        undo.callback(delattr, module, 'forward')

    parts = network_parts(model)
    for part in parts:
        wrap(part, dtype, _channels_last, _plain_float32 if part is parts[-1] else _channels_last)
        for layer in part.modules():
            if isinstance(layer, FLOAT32_LAYERS):
                wrap(layer, torch.float32, _plain_float32, _channels_last)
    return undo
