"""How each small model's targets and loss grow with ten times the objects, classes or pixels."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from afplugins import ops
from benchmarks.models import batch, build
from benchmarks.probes import loss_alone
from benchmarks.timing import Cells, best_times

HEADER = """\
| Model | 50 objects, 120 classes, 320×320: ms | No object | 500 objects | 1 class | 1,203 classes | 1,024×1,024 |
|---|--:|--:|--:|--:|--:|--:|"""
CASES = {120: [(50, 320), (0, 320), (500, 320), (50, 1024)], 1: [(50, 320)], 1203: [(50, 320)]}


def rows(data: Path, names: tuple[str, ...]) -> Iterator[Cells]:
    for name in names:
        times = []
        for classes, cases in CASES.items():
            model = build(name, 'small', classes).train()
            for objects, side in cases:
                packed = model.data_preprocessor(batch(1, side, side, objects, max(classes, 2)), True)
                for gt in (sample.gt_instances for sample in packed['data_samples']):
                    gt.labels, gt.extreme_points = gt.labels % classes, ops.side_midpoints(gt.bboxes)
                times += best_times(loss_alone(model, partial(model, **packed, mode='loss')), rounds=2)
        base, empty, crowded, large, *by_classes = times
        yield Cells([f'`{name}`', f'{base:.1f}', *(f'{ms / base:.1f}×' for ms in (empty, crowded, *by_classes, large))])
