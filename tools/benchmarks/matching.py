from collections.abc import Iterator
from functools import partial

import torch
from mmdet.models.task_modules import HungarianAssigner
from mmengine.structures import InstanceData

from afplugins.models import OneToOneAssigner
from benchmarks.timing import DEVICE, Row, best_times
from tests.helpers import random_boxes

COSTS = [
    dict(type='FocalLossCost', weight=2),
    dict(type='BBoxL1Cost', weight=5),
    dict(type='IoUCost', weight=2),
]


def rows() -> Iterator[Row]:
    for locations, objects in ((20_000, 7), (20_000, 100), (2_000, 20), (20_000, 1000)):
        pred = InstanceData(scores=torch.randn(locations, 80) - 4, bboxes=random_boxes(locations, 1000)).to(DEVICE)
        gt = InstanceData(labels=torch.randint(80, (objects,)), bboxes=random_boxes(objects, 1000)).to(DEVICE)
        jobs = (
            partial(kind(COSTS).assign, pred, gt, dict(img_shape=(1000, 1000)))
            for kind in (HungarianAssigner, OneToOneAssigner)
        )
        work = f'`OneToOneAssigner`, {locations:,} locations, {objects:,} objects'
        yield Row(work, '`HungarianAssigner`', *best_times(*jobs, rounds=3 if objects > 100 else 9))
