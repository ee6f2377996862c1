import math

from mmdet.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner

from afplugins.ops.matching import DIVERGED

SKIPPED_BY_AMP = 20  # float16 may overflow for a few steps, which then change no weight


@HOOKS.register_module()
class DivergenceHook(Hook):
    """Stop at the first loss that is not finite, before such weights replace the good checkpoints."""

    bad_steps = 0

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: object = None, outputs: dict | None = None
    ) -> None:
        is_finite = not outputs or 'loss' not in outputs or math.isfinite(outputs['loss'].item())
        self.bad_steps = 0 if is_finite else self.bad_steps + 1
        if self.bad_steps > (SKIPPED_BY_AMP if hasattr(runner.optim_wrapper, 'loss_scaler') else 0):
            raise FloatingPointError(DIVERGED)
