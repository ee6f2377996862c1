"""Paper-size models at the ends of the range of inputs."""

from collections.abc import Iterator
from functools import partial

import torch

import afplugins
from benchmarks.models import batch, build
from benchmarks.timing import Row, best_times

SHAPES = {
    'fcos': [(1, 320, 320), (8, 320, 320), (1, 1333, 1333)],
    'onenet-center': [(1, 320, 320), (8, 320, 320), (1, 1333, 1333), (8, 800, 1333)],
    'yolox-e2e': [(1, 320, 320), (8, 320, 320), (1, 1333, 1333)],
}


def rows() -> Iterator[Row]:
    for name, shapes in SHAPES.items():
        models = (model := build(name, 'paper').eval()), afplugins.accelerate(model)
        for shape in shapes:
            with torch.no_grad():
                times = best_times(*(partial(model.test_step, batch(*shape)) for model in models), rounds=1)
            yield Row(
                f'`test_step`, paper `{name}`, `accelerate`, {"×".join(map(str, shape))}', 'as mmdet runs it', *times
            )
