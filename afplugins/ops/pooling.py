"""Corner pooling as a scan over rows or columns."""

from typing import Any

import torch
from torch import Tensor

# The axis, and whether the scan starts at its far end: 'top' gives each cell the maximum below it.
DIRECTIONS = {'top': (2, True), 'bottom': (2, False), 'left': (3, True), 'right': (3, False)}


def _lines(maps: Tensor, direction: str) -> tuple[Tensor, ...]:
    """Views of the rows or columns, in the order of the scan."""
    dim, backwards = DIRECTIONS[direction]
    return maps.unbind(dim)[:: -1 if backwards else 1]


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, maps: Tensor, direction: str) -> Tensor:
        pooled = torch.empty_like(maps)
        lines = _lines(maps, direction)
        best = lines[0]
        for line, target in zip(lines, _lines(pooled, direction)):
            best = torch.maximum(line, best, out=target)
        context.save_for_backward(maps, pooled)
        context.direction = direction
        return pooled

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        """Each cell hands its gradient back along the scan, until it meets the cell that set the maximum."""
        maps, pooled = context.saved_tensors
        total = torch.empty_like(maps, dtype=torch.promote_types(maps.dtype, torch.float32)).copy_(gradient)
        hands_on = (pooled - maps).sign_().to(total.dtype)  # 0 where the cell is its own maximum, else 1
        totals, gates = _lines(total, context.direction), _lines(hands_on, context.direction)
        for index in range(len(totals) - 1, 0, -1):
            totals[index - 1].addcmul_(totals[index], gates[index])
        return total.addcmul_(total, hands_on, value=-1).to(gradient.dtype), None


def directional_max(maps: Tensor, direction: str) -> Tensor:
    """mmcv's ``CornerPool`` on (B, C, H, W) maps, in value and gradient, one whole line at a time."""
    return _Scan.apply(maps, direction)
