"""`pss-fast` against FCOS with NMS, end to end at 800×1216 with 80 classes."""

from collections.abc import Iterator
from functools import partial

import torch
from mmdet.models import BaseDetector

import afplugins
from benchmarks.models import batch, build
from benchmarks.timing import Row, best_times

R18 = {'backbone.depth': 18, 'neck.in_channels': [64, 128, 256, 512]}
BATCH_NORM = {'bbox_head.norm_cfg': dict(type='BN')}


def rows() -> Iterator[Row]:
    for backbone, changes in (('ResNet-50', {}), ('ResNet-18', R18)):
        stock = build('fcos', 'paper', changes=changes).eval()
        fast = build('pss-fast', 'paper', changes=changes)
        dense = afplugins.accelerate(fast)
        dense.bbox_head.patches_are_cheaper = lambda *_: False
        peers: dict[str, BaseDetector] = {
            '`fcos` as mmdet runs it': stock,
            '`fcos`, `accelerate`': afplugins.accelerate(stock),
            '`fcos` with batch norm, `accelerate`': afplugins.accelerate(
                build('fcos', 'paper', changes=changes | BATCH_NORM)
            ),
            'itself with dense towers, `accelerate`': dense,
        }
        models = [afplugins.accelerate(fast), *peers.values()]
        with torch.no_grad():
            ours, *times = best_times(*(partial(model.test_step, batch(1, 800, 1216)) for model in models), rounds=4)
        for peer, peer_ms in zip(peers, times):
            yield Row(f'`test_step`, paper `pss-fast` on {backbone}, `accelerate`, 1×800×1216', peer, peer_ms, ours)
