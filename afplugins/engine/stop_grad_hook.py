from typing import Literal

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from afplugins.engine.wrapped import bare_model
from afplugins.options import one_of


@HOOKS.register_module()
class StopGradHook(Hook):
    """Replace a selector head's default regime, stop-grad, by another.

    What trains depends only on the runner's counters, so a resumed run is in the right phase.

    Args:
        regime: 'joint': the selector's losses train the base too. 'alternating': base and
            selector take turns, the other frozen. 'two_step': the base trains alone until
            ``begin``, and then the selector alone. A frozen part keeps its weights and norm statistics.
        begin: The epoch, from 0, at which the regime starts; the iteration without ``by_epoch``.
        interval: The iterations in one turn of 'alternating'.
    """

    def __init__(
        self,
        regime: Literal['joint', 'alternating', 'two_step'],
        begin: int = 0,
        by_epoch: bool = True,
        interval: int = 1,
    ) -> None:
        if interval < 1:
            raise ValueError(f'interval must be at least 1, not {interval}.')
        self.regime = one_of('regime', regime, ('joint', 'alternating', 'two_step'))
        self.begin = begin
        self.by_epoch = by_epoch
        self.interval = interval
        self.never_trains_base = regime == 'two_step' and begin == 0  # so SafeRunner needs all its weights

    def before_train(self, runner: Runner) -> None:
        detector = bare_model(runner.model)
        if not hasattr(getattr(detector, 'bbox_head', None), 'selector'):
            raise TypeError('StopGradHook needs a head with a selector, such as PSSHead.')
        self.head = detector.bbox_head
        has_weights = runner._has_loaded or detector.init_cfg is not None
        if self.never_trains_base and not has_weights:
            raise ValueError(
                'Two-step training would freeze an untrained base. Set load_from to a trained detector, '
                'or give the hook a later `begin`.'
            )
        if self.by_epoch and self.begin > 0 and not isinstance(runner.train_loop, EpochBasedTrainLoop):
            raise ValueError('This run counts iterations: give StopGradHook by_epoch=False.')
        if self.regime == 'two_step' and self.begin >= (runner.max_epochs if self.by_epoch else runner.max_iters):
            raise ValueError(f'The run ends before begin={self.begin}, so the selector would never be trained.')
        self.default_stop_grad = self.head.stop_grad
        selector = set(self.head.selector.modules())
        self.layers = dict(selector=selector, base=set(detector.modules()) - selector)
        # What the config froze stays frozen in every phase.
        self.parameters = {
            part: [p for layer in layers for p in layer.parameters(recurse=False) if p.requires_grad]
            for part, layers in self.layers.items()
        }
        if self.regime != 'joint' and isinstance(runner.model, DistributedDataParallel):
            runner.model = _tolerating_frozen_parameters(runner.model)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: object = None) -> None:
        begun = (runner.epoch if self.by_epoch else runner.iter) >= self.begin
        if self.regime == 'joint':
            self.head.stop_grad = 'none' if begun else self.default_stop_grad
        elif self.regime == 'two_step':
            self._freeze(runner.model, 'base' if begun else 'selector')
        elif begun:
            self._freeze(runner.model, 'base' if runner.iter // self.interval % 2 else 'selector')

    def _freeze(self, model: nn.Module, frozen: str) -> None:
        for part, parameters in self.parameters.items():
            for parameter in parameters:
                parameter.requires_grad_(part != frozen)
        model.train()
        for layer in self.layers[frozen]:
            layer.training = False


def _tolerating_frozen_parameters(model: DistributedDataParallel) -> DistributedDataParallel:
    """Unless it is built to look for them, the wrapper waits for the gradients of frozen parameters."""
    if model.find_unused_parameters:
        return model
    return type(model)(
        module=model.module,
        device_ids=model.device_ids,
        broadcast_buffers=model.broadcast_buffers,
        process_group=model.process_group,
        find_unused_parameters=True,
    )
