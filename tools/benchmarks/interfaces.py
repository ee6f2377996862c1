"""Each small model through each interface that users call, in milliseconds an image."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import mmcv
import torch
from mmdet.apis import DetInferencer
from mmdet.registry import RUNNERS

import afplugins
from afplugins.datasets.wrappers import image_paths
from afplugins.deploy.image_files import plan_outputs
from afplugins.deploy.onnx_export import export_onnx
from afplugins.deploy.predictor import Predictor
from afplugins.deploy.runtimes import ExportedDetector
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.models import NmsFreeMixin
from benchmarks.models import build_for
from benchmarks.timing import DEVICE, Cells, best_times

HEADER = """\
| Model | `train` | `test` | `DetInferencer` | `predict` | `accelerate`, batch 1 | batch 8 | ONNX Runtime |
|---|--:|--:|--:|--:|--:|--:|--:|"""
COUNT = 8


def rows(data: Path, names: tuple[str, ...]) -> Iterator[Cells]:
    for name in names:
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            times = [f'{ms / COUNT:.0f}' for ms in _times(name, data, Path(folder))]
        yield Cells([f'`{name}`', *times, ''][:8])


def _times(name: str, data: Path, folder: Path) -> list[float]:
    changes = {f'{split}_dataloader.dataset.indices': COUNT for split in ('train', 'test')}
    model = build_for(name, 'small', data, {**changes, **({'model.k_max': 6} if name == 'saccade' else {})}).eval()
    cfg, files = model.cfg, image_paths(model.cfg.test_dataloader.dataset)
    images = [mmcv.imresize(mmcv.imread(file), (640, 480)) for file in files]
    fast = TorchDetector(afplugins.accelerate(model))
    torch.save(model.state_dict(), folder / 'model.pth')
    cfg.visualizer.update(name=name, vis_backends=None)  # one of the same name would keep the last model's folder
    runner = RUNNERS.build(dict(cfg, work_dir=str(folder), log_level='ERROR', check_data=False))
    wrapper = runner.build_optim_wrapper(runner.optim_wrapper)
    jobs = [
        lambda: [runner.model.train().train_step(batch, wrapper) for batch in runner.train_dataloader],
        runner.test,
        partial(DetInferencer(cfg, str(folder / 'model.pth'), device=str(DEVICE), show_progress=False), files),
        partial(Predictor(fast).write_all, plan_outputs(list(map(Path, files)), folder / 'out')),
        lambda: [fast([image]) for image in images],
        partial(fast, images),
    ]
    if isinstance(model.bbox_head, NmsFreeMixin):
        export_onnx(model, folder / 'model.onnx')
        exported = ExportedDetector(folder / 'model.onnx')
        jobs.append(lambda: [exported([image]) for image in images])
    return [best_times(job, rounds=1)[0] for job in jobs]
