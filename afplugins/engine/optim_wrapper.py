from collections.abc import Iterator
from contextlib import contextmanager

from mmdet.registry import OPTIM_WRAPPERS
from mmengine.model import is_model_wrapper
from mmengine.optim import OptimWrapper
from torch import nn

from afplugins.engine.precision import fastest_dtype, run_network_in


@OPTIM_WRAPPERS.register_module()
class MixedPrecisionOptimWrapper(OptimWrapper):
    """Train channels-last, in bfloat16 on any CPU or GPU that has it and in float32 elsewhere.

    Weights, targets and losses stay in float32. bfloat16 has float32's range, so needs no loss scaling.
    """

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        detector = model.get_submodule('module') if is_model_wrapper(model) else model
        dtype = fastest_dtype(next(model.parameters()).device)
        with super().optim_context(model), run_network_in(detector, dtype):
            yield
