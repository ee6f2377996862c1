from collections.abc import Iterator
from functools import partial

import torch

import afplugins
from benchmarks.models import batch, build
from benchmarks.timing import Row, best_times

CASES = [
    # The stock model, its size, the input, and the accelerated models set against it.
    ('fcos', 'paper', (1, 800, 1216), ['fcos', 'pss-fcos']),
    ('fcos', 'small', (1, 320, 416), ['fcos', 'pss-fcos']),
    ('fcos', 'small', (8, 480, 640), ['pss-fcos']),
    ('extremenet', 'paper', (1, 511, 511), ['extremenet']),
]


def rows() -> Iterator[Row]:
    for peer, size, shape, ours in CASES:
        models = [build(peer, size).eval()]
        models += [afplugins.accelerate(build(name, size)) for name in ours]
        with torch.no_grad():
            stock_ms, *times = best_times(*(partial(model.test_step, batch(*shape)) for model in models), rounds=4)
        for name, our_ms in zip(ours, times):
            work = f'`test_step`, {size} `{name}`, `accelerate`, {"×".join(map(str, shape))}'
            yield Row(work, f'`{peer}` as mmdet runs it', stock_ms, our_ms)
