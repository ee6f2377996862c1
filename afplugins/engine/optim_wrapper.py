from collections.abc import Iterator
from contextlib import contextmanager

from mmdet.registry import OPTIM_WRAPPERS
from mmengine.optim import OptimWrapper
from torch import nn

from afplugins.engine.precision import fastest_dtype, run_network_in
from afplugins.engine.wrapped import bare_model


@OPTIM_WRAPPERS.register_module()
class MixedPrecisionOptimWrapper(OptimWrapper):
    """Train channels-last, in bfloat16 on any CPU or GPU that has it and in float32 elsewhere.

    Weights, targets and losses stay in float32. bfloat16 has float32's range, so needs no loss scaling.
    """

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        dtype = fastest_dtype(next(model.parameters()).device)
        with super().optim_context(model), run_network_in(bare_model(model), dtype):
            yield
