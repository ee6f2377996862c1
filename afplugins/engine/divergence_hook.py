import math

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from afplugins.ops.matching import DIVERGED


@HOOKS.register_module()
class DivergenceHook(Hook):
    """Stop at the first loss that is not finite, before such weights replace the good checkpoints."""

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: object = None, outputs: dict | None = None
    ) -> None:
        skips_such_steps = hasattr(runner.optim_wrapper, 'loss_scaler')
        if outputs and 'loss' in outputs and not skips_such_steps and not math.isfinite(outputs['loss'].item()):
            raise FloatingPointError(DIVERGED)
