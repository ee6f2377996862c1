from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident

from torch import Tensor, nn


@contextmanager
def recorded_inputs(layer: nn.Module) -> Iterator[list[Tensor]]:
    """Collect what this thread feeds to ``layer``. Stock heads do not return their towers' features."""
    inputs: list[Tensor] = []
    caller = get_ident()

    def record(_: nn.Module, arguments: tuple) -> None:
        if get_ident() == caller:  # a server may run one model in several threads
            inputs.append(arguments[0])

    with layer.register_forward_pre_hook(record):
        yield inputs
