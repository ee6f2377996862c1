"""Two CPU processes, of which one sees only empty images."""

import sys
from datetime import timedelta
from types import SimpleNamespace

import torch
from mmengine.model import MMDistributedDataParallel
from mmengine.optim import build_optim_wrapper
from mmengine.registry import init_default_scope

from afplugins.engine import StopGradHook
from tests.helpers import batch, objects, small_model

CASES = [
    ('pss-fcos', None),
    ('pss-atss', None),
    ('triplet', None),
    ('saccade', None),
    ('extremenet', None),
    ('pss-fcos', 'alternating'),
]


def work(rank, folder):
    torch.set_num_threads(1)
    init_default_scope('mmdet')
    torch.distributed.init_process_group(
        'gloo', f'file://{folder}/store', timedelta(seconds=60), world_size=2, rank=rank
    )
    results = []
    for name, regime in CASES:
        model = small_model(name).train()
        runner = SimpleNamespace(model=MMDistributedDataParallel(module=model), epoch=0, _has_loaded=True)
        optimizer = build_optim_wrapper(runner.model, dict(model.cfg.optim_wrapper, paramwise_cfg=None))
        hook = regime and StopGradHook(regime)
        if hook:
            hook.before_train(runner)
        weights = [model.neck, getattr(model.bbox_head, 'selector', model.bbox_head)]
        before = [next(part.parameters()).clone() for part in weights]
        for runner.iter in range(4):
            if hook:
                hook.before_train_iter(runner, 0)
            runner.model.train_step(batch([objects([8, 8, 56, 50] * rank)] * 2, 64, 64), optimizer)
        results += [next(part.parameters()).detach() - start for part, start in zip(weights, before)]
    torch.save(results, folder / f'{rank}.pt')


def test_both_ranks_finish_with_the_same_changed_weights(tmp_path, monkeypatch):
    monkeypatch.setenv('GLOO_SOCKET_IFNAME', 'lo0' if sys.platform == 'darwin' else 'lo')
    torch.multiprocessing.spawn(work, (tmp_path,), nprocs=2)
    for first, second in zip(*(torch.load(tmp_path / f'{rank}.pt') for rank in (0, 1))):
        assert first.abs().sum() > 0
        assert torch.equal(first, second)
