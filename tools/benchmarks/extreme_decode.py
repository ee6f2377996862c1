from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from afplugins import ops
from benchmarks.timing import DEVICE, Row, best_times
from tests.helpers import extreme_targets, objects, random_boxes
from tests.oracles import extremenet as oracle


def scene(classes: int, count: int, background: float, noise: float) -> tuple[Tensor, Tensor]:
    """128×128 logits: the objects' Gaussians, of uneven height, over a noisy background."""
    gt = objects(random_boxes(count, 511), torch.randint(classes, (count,)))
    bumps = torch.stack(extreme_targets([gt], (511, 511), (1, classes, 128, 128)).heatmaps)
    logits = (0.7 * bumps + torch.tensor(background).sigmoid()).logit() + noise * torch.randn_like(bumps)
    return logits.to(DEVICE), torch.rand(4, 1, 2, 128, 128, device=DEVICE)


CASES = {
    '80 classes, 15 objects': (80, 15, -8.0, 0.5),
    '80 classes, 150 objects': (80, 150, -8.0, 0.5),
    '80 classes, 15 objects, background near 0.01': (80, 15, -5.0, 0.5),
    '80 classes, noise near 0.1, as if untrained': (80, 1, -2.19, 0.5),
    '1 class, 40 objects': (1, 40, -8.0, 0.5),
}


def rows() -> Iterator[Row]:
    for name, case in CASES.items():
        heatmaps, offsets = scene(*case)
        jobs = (
            partial(oracle.decode, heatmaps[:, 0], offsets[:, 0]),
            partial(ops.extreme_decode, list(heatmaps), list(offsets)),
        )
        yield Row(f'`extreme_decode`, K = 40, {name}', 'full enumeration', *best_times(*jobs))
