from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from mmdet.registry import HOOKS
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner
from scipy.ndimage import uniform_filter1d


@HOOKS.register_module()
class CurvesHook(Hook):
    """Draw the run's loss and AP as ``curves.png`` in its folder. The history travels in the checkpoints."""

    priority = 'LOW'  # after the hooks that add metrics

    def after_val_epoch(self, runner: Runner, metrics: dict | None = None) -> None:
        history = runner.message_hub.get_info('curves', {})
        for name, value in (metrics or {}).items():
            if name == 'loss' or name.endswith(('mAP', 'mAP_50')):
                history.setdefault(name, []).append((runner.iter, float(value)))
        runner.message_hub.update_info('curves', history)

    @master_only
    def after_train(self, runner: Runner) -> None:
        if 'train/loss' not in runner.message_hub.log_scalars:
            return
        figure = Figure(figsize=(10, 4), layout='constrained')
        left, right = figure.subplots(1, 2, sharex=True)
        losses, _ = runner.message_hub.get_scalar('train/loss').data
        steps = runner.iter - np.arange(len(losses))[::-1]
        left.plot(steps, uniform_filter1d(losses, max(len(losses) // 50, 1)), label='training')
        for name, points in runner.message_hub.get_info('curves', {}).items():
            axes, label = (left, 'validation') if name == 'loss' else (right, name)
            axes.plot(*zip(*points), 'o-', label=label)
        for axes, title in ((left, 'Loss'), (right, 'Validation AP')):
            axes.set(title=title, xlabel='iteration', ylim=(0, None))
            if axes.lines:
                axes.legend()
        figure.savefig(file := Path(runner.work_dir, 'curves.png'))
        runner.logger.info(f'Drew the curves in {file}')
