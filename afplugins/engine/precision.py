"""Run a detector's network in reduced precision, and its losses and decoding in float32."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from mmcv.ops import DeformConv2d, ModulatedDeformConv2d, SAConv2d
from mmdet.models import CenterNetHead, SingleStageDetector, TOODHead
from mmengine.utils import apply_to
from torch import Tensor, nn

from afplugins.engine.deformable import KINDS, deformable_forward

# mmcv's kernels for these take neither bfloat16 nor the channels-last layout.
FLOAT32_LAYERS = (DeformConv2d, ModulatedDeformConv2d, SAConv2d)
# The first returns probabilities, which reduced precision rounds into flat, repeated peaks. The
# second calls a deformable convolution as a function.
FLOAT32_HEADS = (CenterNetHead, TOODHead)


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == 'cuda':
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return device.type == 'cpu' and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def fastest_dtype(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def network_parts(model: nn.Module) -> list[nn.Module]:
    """The modules that may run in reduced precision, in the order in which they run."""
    names = ['backbone', 'neck']
    if isinstance(model, SingleStageDetector) and not isinstance(getattr(model, 'bbox_head', None), FLOAT32_HEADS):
        names.append('bbox_head')
    parts = [getattr(model, name, None) for name in names]
    return [part for part in parts if part is not None and list(part.parameters())]


def _channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last) if x.dim() == 4 else x


def _channels_last_float32(x: Tensor) -> Tensor:
    return _channels_last(x).float()


def _plain_float32(x: Tensor) -> Tensor:
    """Stock decoders call ``view`` on maps, so the layout goes back too."""
    return x.contiguous().float() if x.is_floating_point() else x


class _Autocast:
    """A module's ``forward`` under autocast, with its input and output tensors converted."""

    def __init__(self, module: nn.Module, dtype: torch.dtype, before: Callable, after: Callable) -> None:
        self.forward = deformable_forward if type(module) in KINDS else type(module).forward
        self.module, self.dtype, self.before, self.after = module, dtype, before, after

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        device = next(self.module.parameters()).device.type
        with torch.autocast(device, self.dtype, enabled=self.dtype != torch.float32):
            outputs = self.forward(self.module, *apply_to(args, torch.is_tensor, self.before), **kwargs)
        return apply_to(outputs, torch.is_tensor, self.after)


def keep_in_float32(layer: nn.Module, channels_last: bool = False) -> None:
    """Shield a layer from the autocast around it and, unless it takes ``channels_last``, from that layout."""
    convert = _channels_last_float32 if channels_last else _plain_float32
    layer.forward = _Autocast(layer, torch.float32, convert, convert)


def run_network_in(model: nn.Module, dtype: torch.dtype) -> ExitStack:
    """Run the network channels-last, under autocast to ``dtype``, until the returned stack is closed."""
    undo, parts = ExitStack(), network_parts(model)
    for part in parts:
        last = _channels_last_float32 if getattr(part, 'takes_any_layout', False) else _plain_float32
        part.forward = _Autocast(part, dtype, _channels_last, last if part is parts[-1] else _channels_last)
        undo.callback(delattr, part, 'forward')
        for layer in part.modules():
            # Never undone: activation checkpointing runs the layer again during the backward pass.
            if isinstance(layer, FLOAT32_LAYERS):
                keep_in_float32(layer, channels_last=type(layer) in KINDS)
    return undo
