from collections.abc import Iterator
from functools import partial

import torch
from mmcv.ops import CornerPool
from mmdet.models import CornerHead
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.layers.pooling import DirectionalPool
from benchmarks.timing import DEVICE, Row, best_times


def forward_and_backward(pool: nn.Module, maps: Tensor) -> None:
    torch.autograd.grad(pool(maps), maps, maps.detach())


def pooling_rows() -> Iterator[Row]:
    for shape in ((1, 128, 128, 128), (4, 32, 60, 80)):
        maps = torch.randn(shape, device=DEVICE).relu()
        # Each side gets the layout that it meets in a network: plain in mmdet, channels-last here.
        inputs = maps.requires_grad_(), maps.detach().contiguous(memory_format=torch.channels_last).requires_grad_()
        for direction in ('top', 'left'):
            pools = CornerPool(direction), DirectionalPool(direction)
            work = f'Pooling {direction}, {"×".join(map(str, shape))}'
            with torch.no_grad():
                times = best_times(*map(partial, pools, inputs), rounds=20)
            yield Row(f'{work}, forward', '`CornerPool`', *times)
            jobs = (partial(forward_and_backward, pool, x) for pool, x in zip(pools, inputs))
            yield Row(f'{work}, and backward', '`CornerPool`', *best_times(*jobs, rounds=20))


def decode_rows() -> Iterator[Row]:
    stock = CornerHead(1, 1, num_feat_levels=1)
    for classes, side in ((80, 128), (3, 80)):
        heatmaps, offsets, tags = (
            list(torch.randn(2, 1, width, side, side, device=DEVICE)) for width in (classes, 2, 1)
        )
        meta = dict(batch_input_shape=(511, 511), pad_shape=(511, 511), border=(0, 511, 0, 511))

        def theirs(heatmaps: list = heatmaps, offsets: list = offsets, tags: list = tags, meta: dict = meta) -> None:
            stock._decode_heatmap(*(maps.sigmoid() for maps in heatmaps), *offsets, *tags, img_meta=meta, k=100)

        times = best_times(theirs, partial(ops.corner_decode, heatmaps, offsets, tags, k=100), rounds=10)
        yield Row(f'`corner_decode`, K = 100, {classes}×{side}×{side}', '`CornerHead`', *times)


def rows() -> Iterator[Row]:
    yield from pooling_rows()
    yield from decode_rows()
