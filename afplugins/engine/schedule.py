import copy
from collections.abc import Iterator
from contextlib import contextmanager

from mmengine.runner import EpochBasedTrainLoop, Runner


@contextmanager
def keeping_the_configs_schedule(runner: Runner) -> Iterator[None]:
    """Around ``resume``, which restores the saved schedule: a run made longer would go on at its final, tiny rate."""
    schedulers = runner.param_schedulers if isinstance(runner.param_schedulers, list) else []
    if not schedulers or isinstance(schedulers[0], dict):  # not built, so nothing is training
        yield
        return
    states = copy.deepcopy([scheduler.state_dict() for scheduler in schedulers])
    groups = [{key: group[key] for key in group.keys() - {'params'}} for group in runner.optim_wrapper.param_groups]
    yield
    if all(scheduler.end == state['end'] for scheduler, state in zip(schedulers, states)):
        return
    for scheduler, state in zip(schedulers, states):
        scheduler.load_state_dict(state)
    for group, settings in zip(runner.optim_wrapper.param_groups, groups):
        group.update(settings)
    # Each step starts from the last one's rate, so they are all taken again.
    timed = [scheduler for scheduler in schedulers if not getattr(scheduler, 'need_val_args', False)]
    timed.sort(key=lambda scheduler: scheduler.by_epoch)  # an epoch ends after its last iteration
    # By epochs, since an epoch's length may have changed with the batch.
    epoch_length = len(runner.train_dataloader) if isinstance(runner.train_loop, EpochBasedTrainLoop) else 0
    for done in range(1, (runner.epoch * epoch_length if epoch_length else runner.iter) + 1):
        for scheduler in timed:
            if not scheduler.by_epoch or (epoch_length and done % epoch_length == 0):
                scheduler.step()
