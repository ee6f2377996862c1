import copy
import os
import sys
from pathlib import Path
from typing import Any

import torch
from mmengine import Config
from mmengine.device import get_device
from mmengine.dist import is_distributed, master_only
from mmengine.fileio import LocalBackend, get_file_backend
from mmengine.model import is_model_wrapper
from mmengine.registry import RUNNERS
from mmengine.runner import Runner
from torch import nn

from afplugins.engine.checkpoint_hook import latest_checkpoint
from afplugins.engine.deformable import speed_up_deformable_layers
from afplugins.engine.preflight import preflight
from afplugins.engine.safe_loading import only_weights
from afplugins.engine.schedule import keeping_the_configs_schedule
from afplugins.engine.weight_fit import WeightFit, require_same_labels, trained_classes
from afplugins.engine.wrapped import bare_model


# In mmdet's parent registry, because its train.py looks only there.
@RUNNERS.register_module()
class SafeRunner(Runner):
    """A runner that stops rather than go silently wrong, and loses no work when killed.

    It checks the data and the fit of all weights, runs no code from a checkpoint, and trains on
    several CPU processes too. ``check_data=False`` in the config skips the check of the data.
    """

    _evaluates_only = False
    _classes: tuple[str, ...] = ()

    @classmethod
    def from_cfg(cls, cfg: Any) -> 'SafeRunner':
        cfg = copy.deepcopy(cfg)
        if cfg.get('resume') and not cfg.get('load_from') and not latest_checkpoint(cfg['work_dir']):
            cfg.update(resume=False, load_from=_load_from_before_resume_flag(cfg))
        # Without a launcher, each of torchrun's processes would train alone and overwrite the others' files.
        if torch.distributed.is_torchelastic_launched() and cfg.get('launcher', 'none') == 'none':
            cfg['launcher'] = 'pytorch'
        return super().from_cfg(cfg)

    @property
    def detector(self) -> nn.Module:
        return bare_model(self.model)

    def setup_env(self, env_cfg: dict) -> None:
        if self.launcher == 'pytorch' and get_device() == 'cpu' and not is_distributed():
            torch.distributed.init_process_group('gloo')  # mmengine would ask for a GPU
        super().setup_env(env_cfg)

    def build_model(self, model: nn.Module | dict) -> nn.Module:
        return speed_up_deformable_layers(super().build_model(model))

    def wrap_model(self, model_wrapper_cfg: dict | None, model: nn.Module) -> nn.Module:
        if self.distributed and get_device() == 'cpu' and not is_model_wrapper(model):
            unused = self.cfg.get('find_unused_parameters', False)
            stock = dict(broadcast_buffers=False, find_unused_parameters=unused)
            model_wrapper_cfg = dict(model_wrapper_cfg or stock, device_ids=None)
        return super().wrap_model(model_wrapper_cfg, model)

    def register_default_hooks(self, hooks: dict | None = None) -> None:
        ours = dict(curves=dict(type='mmdet.CurvesHook'), divergence=dict(type='mmdet.DivergenceHook'))
        hooks = {**ours, 'checkpoint': dict(type='CheckpointHook'), **(hooks or {})}
        if isinstance(hooks['checkpoint'], dict) and hooks['checkpoint']['type'] == 'CheckpointHook':
            hooks['checkpoint'] = {'interval': 1, **hooks['checkpoint'], 'type': 'mmdet.SafeCheckpointHook'}
        # mmengine lets None turn off only its own hooks.
        super().register_default_hooks({name: hook for name, hook in hooks.items() if hook or name not in ours})

    def call_hook(self, fn_name: str, **kwargs: Any) -> None:
        super().call_hook(fn_name, **kwargs)
        if fn_name == 'after_run' and is_distributed() and torch.distributed.get_backend() == 'gloo':
            # A process aborts if it exits while gloo's threads are still finishing its last collective.
            # Unlike `barrier`, this wait gives them no further one.
            torch.distributed.monitored_barrier()

    def train(self) -> nn.Module:
        if self._train_loop is not None:
            self._check_data(self.train_dataloader, *([self.val_dataloader] if self._val_loop else []))
        return super().train()

    def val(self) -> dict:
        self._prepare_to_evaluate(self.val_dataloader)
        return super().val()

    def test(self) -> dict:
        self._prepare_to_evaluate(self.test_dataloader)
        return super().test()

    def _prepare_to_evaluate(self, loader: Any) -> None:
        self._check_data(loader)
        self._evaluates_only = True

    def _check_data(self, *loaders: Any) -> None:
        self._classes = loaders[0].dataset.metainfo.get('classes') or ()
        if self.cfg.get('check_data', True):
            report = preflight(self.cfg.get('model'), [loader.dataset for loader in loaders])
            if report.faults:
                raise ValueError(str(report))
            self.logger.info(report)

    def _init_model_weights(self) -> None:
        is_first = not getattr(self.detector, 'is_init', False)
        with only_weights(), WeightFit.watching(self.detector) as fit:
            super()._init_model_weights()
        if is_first:
            fit.require_pretrained_starts()

    def load_or_resume(self) -> None:
        if self._resume and self._load_from is None:  # type: ignore[has-type]
            self._load_from = latest_checkpoint(self.work_dir)
        super().load_or_resume()

    def resume(self, *args: Any, **kwargs: Any) -> None:
        with keeping_the_configs_schedule(self):
            super().resume(*args, **kwargs)

    def load_checkpoint(self, filename: str, *args: Any, **kwargs: Any) -> dict:
        with only_weights(filename), WeightFit.watching(self.detector) as fit:
            checkpoint = super().load_checkpoint(filename, *args, **kwargs)
        fit.require_good_start(self.detector, filename)
        trained, is_final = trained_classes(checkpoint), self._evaluates_only or self._resume
        if is_final or any(getattr(hook, 'never_trains_base', False) for hook in self.hooks):
            fit.require_whole(filename, needs_selector=is_final)
            require_same_labels(trained, self._classes, filename)
        if self._resume and trained and self._classes and set(trained).isdisjoint(self._classes):
            raise ValueError(f'{filename} is of a run on other classes, {trained}. Start without --resume.')
        # `resume` would run this entry as Python. mmengine itself never writes it.
        checkpoint.get('meta', {}).pop('config', None)
        return checkpoint

    @master_only
    def save_checkpoint(self, out_dir: str, filename: str, *args: Any, **kwargs: Any) -> None:
        if not isinstance(get_file_backend(out_dir), LocalBackend):
            return super().save_checkpoint(out_dir, filename, *args, **kwargs)
        partial = Path(out_dir, 'checkpoint.partial')
        super().save_checkpoint(out_dir, partial.name, *args, **kwargs)
        with partial.open('r+b') as file:
            os.fsync(file)
        partial.replace(Path(out_dir, filename))


def _load_from_before_resume_flag(cfg: Any) -> str | None:
    """mmdet's train.py clears ``load_from`` for --resume, so it must be read again from where it was set."""
    if '--resume' not in sys.argv:
        return None
    options = [word.partition('load_from=') for word in sys.argv]
    if given := [value for before, key, value in options if key and before in ('', '--cfg-options=')]:
        return None if given[-1] == 'None' else given[-1]
    return Config.fromfile(cfg.filename).get('load_from') if cfg.filename else None
