from collections.abc import Iterator
from functools import partial

from mmengine.optim import build_optim_wrapper

from benchmarks.models import batch, build
from benchmarks.timing import Row, best_times


def rows() -> Iterator[Row]:
    for shape, objects in (((4, 320, 416), 13), ((2, 512, 640), 130)):
        stock, ours = build('fcos', 'small', 3).train(), build('pss-fcos', 'small', 3).train()
        # The peer keeps the fused optimiser, so that only precision and layout differ.
        wrappers = dict(stock.cfg.optim_wrapper, type='OptimWrapper'), ours.cfg.optim_wrapper
        steps = (
            partial(model.train_step, batch(*shape, objects), build_optim_wrapper(model, wrapper))
            for model, wrapper in zip((stock, ours), wrappers)
        )
        work = f'Training step, small `pss-fcos`, {"×".join(map(str, shape))}, {objects} objects an image'
        yield Row(work, 'small `fcos`, float32', *best_times(*steps))
