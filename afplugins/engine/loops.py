from itertools import chain, islice, repeat

from mmdet.registry import LOOPS
from mmengine.dataset import InfiniteSampler
from mmengine.runner import IterBasedTrainLoop
from torch import nn


class _Batches(chain):
    def skip_iter(self, count: int) -> None:
        """The onedl fork calls this where mmengine calls ``next``."""
        list(islice(self, count))


@LOOPS.register_module()
class QuickResumeLoop(IterBasedTrainLoop):
    """On resuming, skip the indices of past batches; the stock loop loads and augments them all again."""

    def run(self) -> nn.Module:
        batches = self.dataloader.batch_sampler
        if self.iter > 0 and isinstance(sampler := getattr(batches, 'sampler', None), InfiniteSampler):
            sampler.indices = islice(sampler._indices_of_rank(), self.iter * batches.batch_size, None)
            self.dataloader_iterator = _Batches(repeat(None, self.iter), self.dataloader)
        return super().run()
