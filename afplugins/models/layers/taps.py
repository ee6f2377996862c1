"""Read tensors that stock modules compute but do not return."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from threading import get_ident

from torch import Tensor, nn


@contextmanager
def _recorded(layers: tuple[nn.Module, ...], pick: Callable[[tuple, Tensor], Tensor]) -> Iterator[list[Tensor]]:
    tensors: list[Tensor] = []
    caller = get_ident()

    def record(_: nn.Module, inputs: tuple, output: Tensor) -> None:
        if get_ident() == caller:  # a server may run one model in several threads
            tensors.append(pick(inputs, output))

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_hook(record))
        yield tensors


def recorded_inputs(*layers: nn.Module) -> AbstractContextManager[list[Tensor]]:
    """Collect what this thread feeds to the layers, in the order in which the calls end."""
    return _recorded(layers, lambda inputs, output: inputs[0])


def recorded_outputs(*layers: nn.Module) -> AbstractContextManager[list[Tensor]]:
    """Collect what the layers return to this thread, in the order in which the calls end."""
    return _recorded(layers, lambda inputs, output: output)
