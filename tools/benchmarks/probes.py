"""Time the parts of a step from outside, so that any detector can be measured as it is."""

from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from mmdet.models import YOLOXHead
from mmengine.utils import apply_to

from afplugins.engine.precision import network_parts
from benchmarks.timing import now

CANDIDATES = 1000


def loss_alone(model: Any, step: Callable[[], object]) -> Callable[[], None]:
    """Run ``step``, and return a job that repeats its targets, its loss and the loss's backward pass."""
    head = model.bbox_head
    with patch.object(head, 'loss_by_feat', wraps=head.loss_by_feat) as spy:
        step()
    args, kwargs = spy.call_args

    def leaves(part: Any) -> Any:
        if isinstance(part, list | tuple):
            return [leaves(item) for item in part]
        return part.detach().requires_grad_(part.requires_grad) if torch.is_tensor(part) else part

    return lambda: model.parse_losses(head.loss_by_feat(*leaves(args), **kwargs))[0].backward()


class InferenceClock:
    """Splits ``test_step`` into network and post-processing.

    Random weights detect nothing, so ``CANDIDATES`` class logits are raised in each pass, off the clock.
    """

    def __init__(self, model: Any) -> None:
        self.model, self.spent = model, dict(network=0.0, raising=0.0)
        for part in {model.data_preprocessor, *network_parts(model), getattr(model, 'neck', None), model.bbox_head}:
            if part is not None:
                part.register_forward_pre_hook(partial(self._tick, 'network', -1))
                part.register_forward_hook(partial(self._tick, 'network', 1))
        model.bbox_head.register_forward_hook(self._raise_scores)

    def _tick(self, name: str, sign: int, *_: Any) -> None:
        self.spent[name] += sign * now()

    def _raise_scores(self, head: Any, inputs: tuple, outputs: tuple) -> None:
        self._tick('raising', -1)
        maps: list = []
        apply_to(outputs[0], lambda part: torch.is_tensor(part) and part.is_floating_point(), maps.append)
        share = CANDIDATES / max(sum(level.numel() for level in maps), 1)
        for level in maps:
            level.copy_(torch.randn_like(level).where(torch.rand_like(level) < share, -9))
        for objectness in outputs[2] if isinstance(head, YOLOXHead) else ():
            objectness.zero_()
        self._tick('raising', 1)

    @torch.no_grad()
    def __call__(self, data: dict) -> tuple[float, float]:
        """The whole time, and that of post-processing."""
        self.spent.update(network=0, raising=0)
        start = now()
        self.model.test_step(data)
        total = now() - start - self.spent['raising']
        return total, total - self.spent['network']
