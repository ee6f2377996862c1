import copy
from functools import partial
from importlib import import_module
from typing import Literal

import torch
from mmdet.models import BaseDetector, YOLOXHead
from torch import nn

from afplugins.deploy import yolox_decode
from afplugins.deploy.cpu_fusion import fuse_for_cpu
from afplugins.deploy.folding import fold_norms
from afplugins.engine.precision import FLOAT32_LAYERS, fastest_dtype, keep_in_float32, network_parts, run_network_in
from afplugins.options import one_of

Precision = Literal['auto', 'float32', 'bfloat16', 'float16']


def accelerate(model: BaseDetector, precision: Precision = 'auto', compile: bool = False) -> BaseDetector:
    """Return a faster copy of a detector, for inference on the device that it is on.

    The copy has its batch norms folded and runs channels-last. With 'auto' its network computes
    in bfloat16 where the hardware has it, and otherwise in float32. Decoding is always float32.
    ``compile`` hands the network to ``torch.compile``, which works anew on each input size.
    """
    one_of('precision', precision, ('auto', 'float32', 'bfloat16', 'float16'))
    device = next(model.parameters()).device
    fastest = fastest_dtype(device)
    dtype = fastest if precision == 'auto' else getattr(torch, precision)
    has_onednn = device.type == 'cpu' and torch.backends.mkldnn.is_available()

    model = copy.deepcopy(model).eval().requires_grad_(False)
    if getattr(type(head := getattr(model, 'bbox_head', None)), 'predict_by_feat', None) is YOLOXHead.predict_by_feat:
        model.bbox_head.predict_by_feat = partial(yolox_decode.predict_by_feat, head)
    if compile:
        run_network_in(model, dtype)
        # Freezing treats the weights as constants, so that the compiler folds and casts them once.
        frozen = import_module('torch._inductor.config').patch(freezing=True)
        for part in network_parts(model):
            part.forward = torch.no_grad()(frozen(torch.compile(part.forward, dynamic=False)))
        return model
    fold_norms(model)
    for part in network_parts(model):
        _cast_weights(part, dtype)
        if has_onednn and dtype in (torch.float32, fastest):
            fuse_for_cpu(part)
    run_network_in(model, dtype)
    return model


def _cast_weights(module: nn.Module, dtype: torch.dtype) -> None:
    """Do once what autocast would do at every call."""
    # The first convolution subtracts neighbouring pixels that are nearly equal, so rounding its
    # weights would cause as much error as rounding all the later ones.
    if type(module) is nn.Conv2d and module.in_channels <= 3:
        keep_in_float32(module.to(memory_format=torch.channels_last), channels_last=True)  # type: ignore[call-overload]
    elif type(module) in (nn.Conv2d, nn.ConvTranspose2d, nn.Linear):
        module.to(dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
    elif isinstance(module, FLOAT32_LAYERS):
        for offset_layer in module.children():
            keep_in_float32(offset_layer)
    else:
        for child in module.children():
            _cast_weights(child, dtype)
