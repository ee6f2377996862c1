"""Whole commands on so little data that their start-up is nearly all of the time."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from afplugins.datasets.folder import DataFolder
from afplugins.datasets.shapes import write_shapes
from afplugins_cli.config_writer import write_config
from afplugins_cli.mmdet_tools import mmdet_tool
from benchmarks.timing import Row, best_times

OURS = ['-m', 'afplugins_cli']
TRAIN = ['my.py', '--cfg-options', 'model.backbone.init_cfg=None']
TEST = ['my.py', 'work_dirs/my/epoch_1.pth']
STOCK_RUNNER = 'runner_type=Runner'
INFER = f'from mmdet.apis import DetInferencer; DetInferencer(*{TEST})("data/val", out_dir="theirs")'
# The work, the peer, and the arguments to Python of each.
CASES: list[tuple[str, str, list, list]] = [
    ('`afplugins --help`', "mmdet's `train.py --help`", [mmdet_tool('train'), '--help'], [*OURS, '--help']),
    ('`import afplugins`', '`import mmdet.apis`', ['-c', 'import mmdet.apis'], ['-c', 'import afplugins']),
    (
        '`afplugins train`, one step',
        "mmdet's `train.py`, stock runner",
        [mmdet_tool('train'), *TRAIN, STOCK_RUNNER],
        [*OURS, 'train', *TRAIN],
    ),
    (
        '`afplugins test`, one image',
        "mmdet's `test.py`, stock runner",
        [mmdet_tool('test'), *TEST, '--cfg-options', STOCK_RUNNER],
        [*OURS, 'test', *TEST],
    ),
    (
        '`afplugins predict`, one image',
        '`DetInferencer`',
        ['-c', INFER],
        [*OURS, 'predict', *TEST, 'data/val', '-o', 'ours'],
    ),
]


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        write_shapes(data := Path(folder, 'data'), num_train=4, num_val=1)
        write_config(Path(folder, 'my.py'), 'fcos', 'small', DataFolder.read(data), epochs=1)
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        for work, peer, *commands in CASES:
            jobs = (partial(run, [sys.executable, *map(str, words)]) for words in commands)
            yield Row(work, peer, *best_times(*jobs, rounds=1))
