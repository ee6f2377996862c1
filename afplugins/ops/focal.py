"""The sigmoid focal loss of each row of (..., C) logits, without a one-hot target or full-size temporaries."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from afplugins.ops.chunks import CPU_CHUNK


class _Background(torch.autograd.Function):
    """Row sums of ``sigmoid(x) ** gamma * softplus(x)``, and each row's entries at (N, K) ``columns``.

    Only the logits are kept for the backward pass. A separate gather would fill a second gradient of their size.
    """

    @staticmethod
    def chunks(logits: Tensor, *others: Tensor) -> zip:
        rows = max(CPU_CHUNK // logits.size(1) if logits.is_cpu else len(logits), 1)
        return zip(*(tensor.split(rows) for tensor in (logits, *others)))

    @staticmethod
    def forward(ctx: Any, logits: Tensor, columns: Tensor, gamma: float) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(logits, columns)
        ctx.gamma, sums = gamma, logits.new_empty(len(logits))
        for x, out in _Background.chunks(logits, sums):
            p = x.sigmoid()
            torch.sum(_softplus(x).mul_(p.pow_(gamma)), dim=1, out=out)
        return sums, logits.gather(1, columns)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor, at_columns: Tensor) -> tuple[Tensor, None, None]:  # type: ignore[override]
        logits, columns = ctx.saved_tensors
        gradient = torch.empty_like(logits)
        for x, scale, out in _Background.chunks(logits, upstream[:, None], gradient):
            p = x.sigmoid()
            slope = p.addcmul(_softplus(x), 1 - p, value=ctx.gamma)
            torch.mul(slope.mul_(p.pow_(ctx.gamma)), scale, out=out)
        return gradient.scatter_add_(1, columns, at_columns), None, None


def _softplus(x: Tensor) -> Tensor:
    return F.logsigmoid(-x).neg_()


def background_focal(logits: Tensor, alpha: float = 0.25, gamma: float = 2) -> Tensor:
    """Each row's loss if every class is absent."""
    rows = logits.flatten(0, -2)
    sums, _ = _Background.apply(rows, rows.new_empty(len(rows), 0, dtype=torch.long), gamma)
    return (1 - alpha) * sums.view(logits.shape[:-1])


def focal_correction(logits: Tensor, alpha: float = 0.25, gamma: float = 2) -> Tensor:
    """What each logit adds to ``background_focal`` if its class is present."""
    as_positive = alpha * (-logits).sigmoid() ** gamma * F.softplus(-logits)
    return as_positive - (1 - alpha) * logits.sigmoid() ** gamma * F.softplus(logits)


def focal_loss(logits: Tensor, labels: Tensor, alpha: float = 0.25, gamma: float = 2) -> Tensor:
    """The loss of each row of (N, C) logits, for (N,) ``labels`` in which C is the background."""
    is_object = labels < logits.size(1)
    sums, own = _Background.apply(logits, (labels * is_object)[:, None], gamma)
    return (1 - alpha) * sums + is_object * focal_correction(own[:, 0], alpha, gamma)
