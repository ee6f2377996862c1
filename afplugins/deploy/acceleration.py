import copy
from typing import Literal

import torch
from mmdet.models import BaseDetector
from torch import nn

from afplugins.deploy.folding import fold_norms
from afplugins.engine.precision import FLOAT32_LAYERS, has_bfloat16, network_parts, run_network_in
from afplugins.options import one_of

Precision = Literal['auto', 'float32', 'bfloat16', 'float16']


def accelerate(model: BaseDetector, precision: Precision = 'auto') -> BaseDetector:
    """Return a faster copy of a detector, for inference on the device that it is on.

    The copy has its batch norms folded and runs channels-last. With 'auto' its network computes
    in bfloat16 where the hardware has it, and otherwise in float32. Decoding is always float32.
    """
    one_of('precision', precision, ('auto', 'float32', 'bfloat16', 'float16'))
    device = next(model.parameters()).device
    if precision == 'auto':
        precision = 'bfloat16' if has_bfloat16(device) else 'float32'
    dtype = getattr(torch, precision)

    model = copy.deepcopy(model).eval().requires_grad_(False)
    fold_norms(model)
    for part in network_parts(model):
        _cast_weights(part, dtype)
    run_network_in(model, dtype)
    return model


def _cast_weights(module: nn.Module, dtype: torch.dtype) -> None:
    """Do once what autocast would do at every call."""
    if type(module) in (nn.Conv2d, nn.ConvTranspose2d):
        module.to(dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    elif not isinstance(module, FLOAT32_LAYERS):
        for child in module.children():
            _cast_weights(child, dtype)
