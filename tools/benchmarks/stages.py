"""Where each paper-size model spends a training step and an inference, on one image of the data."""

import copy
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mmcv
from mmdet.registry import DATASETS
from mmengine.dataset import pseudo_collate
from mmengine.logging import MessageHub
from mmengine.optim import build_optim_wrapper

import afplugins
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.engine.deformable import speed_up_deformable_layers
from benchmarks.models import build_for
from benchmarks.probes import InferenceClock, loss_alone
from benchmarks.timing import Cells, best_times, now

HEADER = """\
| Model | Loading, ms | Step, ms | Targets and loss | Stock, ms | `accelerate`, ms | Speed-up | Post-processing |
|---|--:|--:|--:|--:|--:|--:|--:|"""
SAMPLES = 9
LONG_SIDES = {'densebox': 320}  # its pyramid has 15 times the image's pixels; the others get the image as it is


def rows(data: Path, names: tuple[str, ...]) -> Iterator[Cells]:
    MessageHub.get_current_instance().update_info('iter', 0)  # YOLOX's resizing reads it
    for name in names:
        model = build_for(name, 'paper', data, {'model.k_max': 6} if name == 'saccade' else {})
        dataset = DATASETS.build(model.cfg.train_dataloader.dataset)
        start = now()
        samples = [dataset[index % len(dataset)] for index in range(SAMPLES)]
        loading = (now() - start) / SAMPLES

        image = mmcv.imread(dataset.get_data_info(0)['img_path'])
        image = mmcv.imrescale(image, (LONG_SIDES[name],) * 2) if name in LONG_SIDES else image
        packed = TorchDetector(model.eval()).pack([image])
        clocks = [InferenceClock(afplugins.accelerate(model)), InferenceClock(copy.deepcopy(model))]
        (fast, post), (stock, _) = map(min, zip(*([clock(packed) for clock in clocks] for _ in range(3))))

        typical = sorted(samples, key=lambda sample: len(sample['data_samples'].gt_instances))[SAMPLES // 2]
        wrapper = build_optim_wrapper(speed_up_deformable_layers(model).train(), model.cfg.optim_wrapper)
        loss = loss_alone(model, step := partial(model.train_step, pseudo_collate([typical]), wrapper))
        (loss_ms,), (step_ms,) = best_times(loss, rounds=2), best_times(step, rounds=0)
        training = f'{loading:.0f}', f'{step_ms:,.0f}', f'{loss_ms / step_ms:.1%}'
        yield Cells(
            [f'`{name}`', *training, f'{stock:,.0f}', f'{fast:,.0f}', f'{stock / fast:.2f}×', f'{post / fast:.1%}']
        )
