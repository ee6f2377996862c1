"""Two CPU processes under torchrun train and evaluate each family. This file is also their script."""

import os
import subprocess
import sys
from pathlib import Path

import torch
from mmengine.hooks import Hook

from afplugins_cli.mmdet_tools import run_mmdet_tool
from tests.helpers import quick_config

FAMILIES = ['pss-fast', 'onenet-fcos', 'extremenet', 'saccade', 'triplet', 'cornernet']
EXTRA = """
train_dataloader['batch_size'] = 2
model['backbone']['base_channels'] = 8
(_base_.model.neck[0] if isinstance(_base_.model.neck, list) else _base_.model.neck).in_channels = {widths}
custom_hooks = [dict(type='RecordGradients'), dict(type='ValLossHook')]
"""


class RecordGradients(Hook):
    def before_train(self, runner):
        self.sums = []

        def record(*_):
            self.sums.append([p.grad.double().sum().item() for p in runner.model.parameters() if p.requires_grad])

        runner.optim_wrapper.optimizer.register_step_pre_hook(record)

    def after_train(self, runner):
        metrics = runner.message_hub.get_info('curves')
        torch.save((self.sums, metrics), Path(runner.work_dir, f'rank{runner.rank}.pt'))


def test_gradients_and_metrics_are_equal_across_ranks(shapes, tmp_path):
    configs = []
    for name in FAMILIES:
        widths = [8, 16, 32, 64][:: 1 if name in FAMILIES[:2] else -1]
        configs.append(quick_config(tmp_path / name, name, shapes, extra=EXTRA.format(widths=widths)))
    torchrun = [sys.executable, '-m', 'torch.distributed.run', '--standalone', '--local-addr=127.0.0.1']
    environment = dict(CUDA_VISIBLE_DEVICES='', GLOO_SOCKET_IFNAME='lo0' if sys.platform == 'darwin' else 'lo')
    result = subprocess.run(
        [*torchrun, '--nproc-per-node=2', __file__, *configs],
        env={**os.environ, **environment, 'PYTHONPATH': str(Path(__file__).parents[2])},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr[-4000:]
    for config in configs:
        first, second = (torch.load(config.parent / 'run' / f'rank{rank}.pt') for rank in (0, 1))
        assert first == second
        assert len(first[0]) == 2  # each rank saw half of the eight images
        assert any(first[0][0])
        assert 'loss' in first[1]
        assert (config.parent / 'run' / 'epoch_1.pth').is_file()


if __name__ == '__main__':
    from mmdet.registry import HOOKS

    HOOKS.register_module(module=RecordGradients)
    for number, path in enumerate(sys.argv[1:]):  # torchrun itself implies the flag
        run_mmdet_tool('train', [path, *['--launcher', 'pytorch'] * (number % 2)])
