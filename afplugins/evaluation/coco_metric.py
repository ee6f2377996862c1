from collections.abc import Sequence
from pathlib import PurePath
from typing import Any
from unittest.mock import patch

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from mmdet.evaluation import CocoMetric
from mmdet.evaluation.metrics import coco_metric
from mmdet.registry import METRICS
from mmengine.fileio import get_local_path
from pycocotools.cocoeval import COCOeval

from afplugins.datasets.folder import open_labels


class _FasterEval(COCOeval_faster):
    """faster-coco-eval's matching, with pycocotools' summary: its own would count 1,000 boxes an image, not 100."""

    summarize = COCOeval.summarize

    def __init__(self, truth: Any, found: Any, iou_type: str) -> None:
        super().__init__(COCO(truth.dataset), COCO(found.dataset), iou_type)


@METRICS.register_module()
class CocoByNameMetric(CocoMetric):
    """``CocoMetric`` for ``CocoByNameDataset``: a label means the category of the same name.

    It scores against ``ann_file`` or, if that is empty, against the ``split`` of the folder ``data_root``.
    """

    def __init__(
        self, ann_file: str = '', data_root: str = '', split: str | None = None, **stock_arguments: Any
    ) -> None:
        super().__init__(**stock_arguments)
        with get_local_path(ann_file, backend_args=self.backend_args) as local_path:
            self._coco_api = open_labels(local_path, data_root, split)

    def process(self, data_batch: dict, data_samples: Sequence[dict]) -> None:
        # Ids alone prove nothing: splits often number their images alike.
        for sample in data_samples:
            labelled, path = self._coco_api.imgs.get(sample['img_id']), sample.get('img_path')
            ending = PurePath(labelled['file_name']).parts if labelled else ()
            if not labelled or (path and PurePath(path).parts[-len(ending) :] != ending):
                raise ValueError(
                    f"The evaluator's labels in {self._coco_api.file} are not for {path}. "
                    'Give it the same split or ann_file as the data set.'
                )
        super().process(data_batch, data_samples)

    def compute_metrics(self, results: list) -> dict[str, float]:
        self._coco_api = self._coco_api.with_sizes({truth['img_id']: truth for truth, _ in results})
        with patch.object(coco_metric, 'COCOeval', _FasterEval):  # the stock method has no other way in
            return super().compute_metrics(results)

    def results2json(self, results: Sequence[dict], outfile_prefix: str) -> dict:
        # COCOeval sorts the ids, and the per-class table takes its names from `cat_ids`.
        ids = self._coco_api.get_cat_ids(self.dataset_meta['classes'])
        self.cat_ids = sorted(ids)
        position = np.argsort(np.argsort(ids))
        return super().results2json(
            [{**image, 'labels': position[image['labels']]} for image in results], outfile_prefix
        )
