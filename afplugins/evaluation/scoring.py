"""Score any function from images to detections on a config's test set."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from mmdet.models import BaseDetector
from mmdet.registry import DATASETS
from mmdet.structures import DetDataSample
from mmengine.evaluator import Evaluator
from tqdm import tqdm

from afplugins.datasets.images import read_image
from afplugins.engine.weight_fit import require_same_labels

Detector = Callable[[Sequence[np.ndarray]], list[DetDataSample]]  # of BGR images of one size


class LabelledImages(Sequence):
    """The test set of a loaded model's config: each BGR image with its ground truth, at the size of the file."""

    def __init__(self, model: BaseDetector) -> None:
        self.cfg = model.cfg
        steps = [
            dict(type='LoadAnnotations'),
            dict(type='PackDetInputs', meta_keys=('img_id', 'img_path', 'ori_shape', 'instances')),
        ]
        self.dataset = DATASETS.build(dict(self.cfg.test_dataloader.dataset, pipeline=steps))
        require_same_labels(model.dataset_meta['classes'], self.dataset.metainfo['classes'], 'The checkpoint')

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> tuple[np.ndarray, DetDataSample]:  # type: ignore[override]
        info = self.dataset.get_data_info(index)
        try:
            image = read_image(info['img_path'])
        except ValueError as error:
            raise ValueError(f'{info["img_path"]}: {error}') from error
        return image, self.dataset.pipeline(dict(info, img=image, ori_shape=image.shape[:2]))['data_samples']

    def __iter__(self) -> Iterator[tuple[np.ndarray, DetDataSample]]:
        return map(self.__getitem__, tqdm(range(len(self)), unit='image', disable=None, leave=False))

    def new_evaluator(self) -> Evaluator:
        evaluator = Evaluator(self.cfg.test_evaluator)
        evaluator.dataset_meta = self.dataset.metainfo
        return evaluator


def score(model: BaseDetector, detect: Detector) -> dict[str, float]:
    """The metrics of the model's ``test_evaluator`` for ``detect``, which is some form of that model."""
    images = LabelledImages(model)
    evaluator = images.new_evaluator()
    for image, sample in images:
        sample.pred_instances = detect([image])[0].pred_instances
        evaluator.process([sample])
    return evaluator.evaluate(len(images))


def headline(metrics: dict[str, float]) -> float:
    """The first mean AP, in percent; per-class figures may stand before it. With no detection there is none."""
    return 100 * next((value for name, value in metrics.items() if name.endswith('mAP')), 0)
