from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from mmdet.registry import METRICS
from mmdet.structures.bbox import get_box_tensor
from mmengine.evaluator import BaseMetric

from afplugins import ops


class ImageDuplicates(NamedTuple):
    gaps: list[float]
    duplicates: int  # among the image's best detections, as many as it has objects
    objects: int


@METRICS.register_module()
class DuplicateMetric(BaseMetric):
    """How far a detector depends on NMS: ``duplicate_rate`` and the mean ``score_gap``; see docs/analysis.md.

    As for mmdet's ``VOCMetric``, the test pipeline must load the annotations after it resizes.
    """

    default_prefix = 'duplicates'

    def __init__(self, iou_thr: float = 0.5, **stock_arguments: Any) -> None:
        super().__init__(**stock_arguments)
        self.iou_thr = iou_thr

    def measure(self, found: Any, truth: Any) -> ImageDuplicates:
        if 'bboxes' not in truth:
            raise ValueError('DuplicateMetric needs LoadAnnotations in the test pipeline, after the resizing.')
        order = found['scores'].argsort(descending=True, stable=True)
        fields = (found[name][order].cpu() for name in ('bboxes', 'scores', 'labels'))
        gaps, is_duplicate = ops.redundancy(
            *fields,
            get_box_tensor(truth['bboxes']).cpu(),
            truth['labels'].cpu(),
            self.iou_thr,  # type: ignore[call-arg]
        )
        count = len(truth['labels'])
        return ImageDuplicates(gaps.tolist(), int(is_duplicate[:count].sum()), count)

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.results += [self.measure(sample['pred_instances'], sample['gt_instances']) for sample in data_samples]

    def compute_metrics(self, results: list) -> dict:
        gaps, duplicates, objects = zip(*results)
        found = np.concatenate(gaps)
        return dict(duplicate_rate=sum(duplicates) / max(sum(objects), 1), score_gap=found.sum() / max(len(found), 1))
