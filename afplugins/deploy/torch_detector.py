from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from mmcv.transforms import Compose
from mmdet.models import BaseDetector
from mmdet.structures import DetDataSample
from mmdet.utils import get_test_pipeline_cfg
from mmengine.dataset import pseudo_collate

from afplugins.deploy.acceleration import Precision, accelerate
from afplugins.deploy.loading import load_detector


class TorchDetector:
    """A model with a ``cfg`` and a ``dataset_meta``, behind its test pipeline. ``inference_detector`` cannot batch."""

    def __init__(self, model: BaseDetector) -> None:
        self.model = model
        self.classes = model.dataset_meta['classes']
        load, *steps = get_test_pipeline_cfg(model.cfg)
        self.pipeline = Compose([dict(load, type='mmdet.LoadImageFromNDArray'), *steps])

    @classmethod
    def load(
        cls, config: Path, checkpoint: Path, device: str | None = None, precision: Precision = 'auto'
    ) -> 'TorchDetector':
        model = accelerate(load_detector(config, checkpoint, device), precision)
        model.segmenter = None  # nothing here reads masks
        return cls(model)

    def pack(self, images: Sequence[np.ndarray]) -> dict:
        return pseudo_collate([self.pipeline(dict(img=image, img_id=0)) for image in images])

    @torch.no_grad()
    def __call__(self, images: Sequence[np.ndarray]) -> list[DetDataSample]:
        """BGR images of one size: padding one to another's would change its result."""
        return self.model.test_step(self.pack(images))
