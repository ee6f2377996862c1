"""Sum a loss over a large map without the dozens of temporaries, each of the map's size, that autograd keeps."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

CPU_CHUNK = 2**17  # elements at once, so that the temporaries stay in cache


class _Summed(torch.autograd.Function):
    """Each chunk's gradient is taken at once, and only that is kept."""

    @staticmethod
    def forward(ctx: Any, loss: Callable[..., Tensor], x: Tensor, *others: Tensor) -> Tensor:
        gradient, sums = x.new_empty(x.shape), []
        for out, part, *rest in zip(*(tensor.flatten().split(CPU_CHUNK) for tensor in (gradient, x, *others))):
            with torch.enable_grad():
                sums.append(value := loss(part := part.detach().requires_grad_(), *rest))
            out.copy_(torch.autograd.grad(value, part)[0])
        ctx.save_for_backward(gradient)
        return torch.stack(sums).sum()

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        return None, ctx.saved_tensors[0] * upstream, *[None] * (len(ctx.needs_input_grad) - 2)


def sum_in_chunks(loss: Callable[..., Tensor], x: Tensor, *others: Tensor) -> Tensor:
    """``loss(x, *others)``, which must be a sum over the elements of tensors of one shape. Only x gets a gradient."""
    return _Summed.apply(loss, x, *others) if x.is_cpu and x.numel() > CPU_CHUNK else loss(x, *others)
