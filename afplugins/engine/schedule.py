import copy
from collections.abc import Iterator
from contextlib import contextmanager

from mmengine.optim import OptimWrapper, OptimWrapperDict
from mmengine.runner import EpochBasedTrainLoop, Runner


@contextmanager
def keeping_the_configs_schedule(runner: Runner) -> Iterator[None]:
    """Around ``resume``, which puts the saved rates and schedule in place of the config's.

    A lowered rate would be ignored, and a run made longer would go on at its final, tiny rate.
    """
    schedulers = runner.param_schedulers or []
    # Nothing is training, or several optimisers are.
    if not isinstance(runner.optim_wrapper, OptimWrapper) or isinstance(runner.optim_wrapper, OptimWrapperDict):
        yield
        return
    states = copy.deepcopy([scheduler.state_dict() for scheduler in schedulers])
    groups = [{key: group[key] for key in group.keys() - {'params'}} for group in runner.optim_wrapper.param_groups]
    yield
    if any(getattr(scheduler, 'need_val_args', False) for scheduler in schedulers):
        # Steps that followed the validation scores cannot be taken again.
        for scheduler, state in zip(schedulers, states):
            scheduler.end = state['end']
        return
    for scheduler, state in zip(schedulers, states):
        scheduler.load_state_dict(state)
    for group, settings in zip(runner.optim_wrapper.param_groups, groups):
        group.update(settings)
    # Each step starts from the last one's rate, so they are all taken again. An epoch ends after its last iteration.
    schedulers = sorted(schedulers, key=lambda scheduler: scheduler.by_epoch)
    # By epochs, since an epoch's length may have changed with the batch.
    epoch_length = len(runner.train_dataloader) if isinstance(runner.train_loop, EpochBasedTrainLoop) else 0
    for done in range(1, (runner.epoch * epoch_length if epoch_length else runner.iter) + 1):
        for scheduler in schedulers:
            if not scheduler.by_epoch or (epoch_length and done % epoch_length == 0):
                scheduler.step()
