from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.registry import OPTIM_WRAPPERS
from mmengine.optim import OptimWrapper
from torch import Tensor, nn

from afplugins.engine.precision import fastest_dtype, run_network_in
from afplugins.engine.wrapped import bare_model


@OPTIM_WRAPPERS.register_module()
class MixedPrecisionOptimWrapper(OptimWrapper):
    """Train channels-last, in bfloat16 on any CPU or GPU that has it and in float32 elsewhere.

    Weights, targets and losses stay in float32. bfloat16 has float32's range, so needs no loss scaling.
    """

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        device = next(model.parameters()).device
        dtype = fastest_dtype(device)
        guard = _no_single_columns(model) if device.type == 'cpu' and dtype == torch.bfloat16 else nullcontext()
        with super().optim_context(model), run_network_in(bare_model(model), dtype), guard:
            yield


def _no_single_columns(model: nn.Module) -> ExitStack:
    """On a map one cell wide, oneDNN leaves part of a strided convolution's bfloat16 weight gradient unwritten.

    A second column of zeros, where the padding would be, avoids that and changes no output.
    """

    def widen(layer: nn.Module, inputs: tuple[Tensor]) -> Tensor | None:
        return F.pad(inputs[0], (0, 1)) if inputs[0].size(-1) == 1 else None

    hooks = ExitStack()
    layer: Any
    for layer in model.modules():
        is_strided = isinstance(layer, nn.Conv2d) and layer.stride[1] > 1 and layer.padding_mode == 'zeros'
        if is_strided and 2 * layer.padding[1] == layer.dilation[1] * (layer.kernel_size[1] - 1):
            hooks.enter_context(layer.register_forward_pre_hook(widen))
    return hooks
