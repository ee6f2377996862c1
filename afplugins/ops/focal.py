"""The sigmoid focal loss of each row of (..., C) logits, without a one-hot target or full-size temporaries."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

CPU_CHUNK = 2**17  # logits at once, so that the temporaries stay in cache


class _Background(torch.autograd.Function):
    """Row sums of ``sigmoid(x) ** gamma * softplus(x)``. Only the logits are kept for the backward pass."""

    @staticmethod
    def chunks(logits: Tensor, *others: Tensor) -> zip:
        rows = max(CPU_CHUNK // logits.size(1) if logits.is_cpu else len(logits), 1)
        return zip(*(tensor.split(rows) for tensor in (logits, *others)))

    @staticmethod
    def forward(ctx: Any, logits: Tensor, gamma: float) -> Tensor:
        ctx.save_for_backward(logits)
        ctx.gamma, sums = gamma, logits.new_empty(len(logits))
        for x, out in _Background.chunks(logits, sums):
            p = x.sigmoid()
            torch.sum(_softplus(x).mul_(p.pow_(gamma)), dim=1, out=out)
        return sums

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        (logits,) = ctx.saved_tensors
        gradient = torch.empty_like(logits)
        for x, scale, out in _Background.chunks(logits, upstream[:, None], gradient):
            p = x.sigmoid()
            slope = p.addcmul(_softplus(x), 1 - p, value=ctx.gamma)
            torch.mul(slope.mul_(p.pow_(ctx.gamma)), scale, out=out)
        return gradient, None


def _softplus(x: Tensor) -> Tensor:
    return F.logsigmoid(-x).neg_()


def background_focal(logits: Tensor, alpha: float = 0.25, gamma: float = 2) -> Tensor:
    """Each row's loss if every class is absent."""
    return (1 - alpha) * _Background.apply(logits.reshape(-1, logits.size(-1)), gamma).view(logits.shape[:-1])


def focal_correction(logits: Tensor, alpha: float = 0.25, gamma: float = 2) -> Tensor:
    """What each logit adds to ``background_focal`` if its class is present."""
    as_positive = alpha * (-logits).sigmoid() ** gamma * F.softplus(-logits)
    return as_positive - (1 - alpha) * logits.sigmoid() ** gamma * F.softplus(logits)


def focal_loss(logits: Tensor, labels: Tensor, alpha: float = 0.25, gamma: float = 2) -> Tensor:
    """Each row's loss, for ``labels`` (...) in which C is the background."""
    is_object = labels < logits.size(-1)
    own = logits.gather(-1, (labels * is_object)[..., None])[..., 0]
    return background_focal(logits, alpha, gamma) + is_object * focal_correction(own, alpha, gamma)
