import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from mmdet.registry import HOOKS
from mmdet.utils import reduce_mean
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import nn

from afplugins.datasets.wrappers import inner_datasets, with_inner
from afplugins.engine.wrapped import bare_model

SOURCE_KEYS = ('data_root', 'ann_file', 'data_prefix', 'split', 'indices')


@HOOKS.register_module()
class ValLossHook(Hook):
    """After each validation, log the training loss on the validation images.

    They pass through the training pipeline, with the same random draws each time. The run itself
    is as it would be without the hook.
    """

    def before_train(self, runner: Runner) -> None:
        (val, *_), train = inner_datasets(runner.cfg.val_dataloader.dataset), runner.cfg.train_dataloader
        source = {key: val[key] for key in SOURCE_KEYS if key in val}
        dataset = with_inner(
            train.dataset, lambda inner: {k: v for k, v in inner.items() if k not in SOURCE_KEYS} | source
        )
        sampler = dict(type='DefaultSampler', shuffle=False, seed=0)
        self.loader = runner.build_dataloader(dict(batch_size=train.batch_size, dataset=dataset, sampler=sampler))

    @torch.no_grad()
    def after_val_epoch(self, runner: Runner, metrics: dict | None = None) -> None:
        if not hasattr(self, 'loader') or metrics is None:
            return
        model = bare_model(runner.model)
        model.train()  # some heads give other outputs in eval mode
        for layer in model.modules():
            if isinstance(layer, nn.modules.batchnorm._BatchNorm | nn.modules.dropout._DropoutNd):
                layer.eval()
        with _seeded():
            batches = (model.data_preprocessor(data, True) for data in self.loader)
            losses = [model.parse_losses(model(**data, mode='loss'))[0] for data in batches]
        model.eval()
        metrics['loss'] = reduce_mean(torch.stack(losses).mean()).item()
        runner.logger.info(f'Validation loss: {metrics["loss"]:.4f}')


@contextmanager
def _seeded() -> Iterator[None]:
    python, numpy = random.getstate(), np.random.get_state()
    with torch.random.fork_rng(devices=[]):
        for seed in (random.seed, np.random.seed, torch.default_generator.manual_seed):
            seed(0)
        yield
    random.setstate(python)
    np.random.set_state(numpy)
