import json
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import cv2
import mmcv
import numpy as np
from mmcv.transforms import Compose
from mmdet.apis import inference_detector
from mmdet.utils import get_test_pipeline_cfg
from mmengine.structures import InstanceData
from tqdm import tqdm

from afplugins.deploy.acceleration import Precision, accelerate
from afplugins.deploy.drawing import draw_detections
from afplugins.deploy.image_files import Job
from afplugins.deploy.loading import load_detector


class Predictor:
    """An accelerated detector that writes a picture and a JSON file for each image."""

    def __init__(
        self, config: Path, checkpoint: Path, device: str | None = None, precision: str = 'auto'
    ) -> None:
        self.model = accelerate(load_detector(config, checkpoint, device), cast(Precision, precision))
        self.classes = self.model.dataset_meta['classes']
        _, *steps = get_test_pipeline_cfg(self.model.cfg)
        self.pipeline = Compose([dict(type='mmdet.LoadImageFromNDArray'), *steps])

    def detect(self, image: np.ndarray, score_thr: float) -> InstanceData:
        """``image`` is BGR uint8; the boxes are in its pixels."""
        found = inference_detector(self.model, image, self.pipeline).pred_instances
        return found[found.scores >= score_thr].cpu()

    def write(self, job: Job, score_thr: float) -> None:
        content = job.image.read_bytes()
        image = mmcv.imfrombytes(content) if content else None
        if image is None:
            raise ValueError('not a readable image')
        found = self.detect(image, score_thr)
        detections = [
            dict(label=label, name=self.classes[label], score=round(score, 4), box=[round(x, 2) for x in box])
            for label, score, box in zip(found.labels.tolist(), found.scores.tolist(), found.bboxes.tolist())
        ]
        record = dict(
            image=str(job.image), width=image.shape[1], height=image.shape[0], detections=detections
        )
        mmcv.imwrite(draw_detections(image, found, self.classes), str(job.output('.jpg')))
        job.output('.json').write_text(json.dumps(record))

    def write_all(self, jobs: Sequence[Job], score_thr: float) -> list[str]:
        """Go on past a bad file, and return a line for each."""
        failures = []
        for job in tqdm(jobs, unit='image', disable=None):
            try:
                self.write(job, score_thr)
            except (OSError, ValueError, cv2.error) as error:
                failures.append(f'{job.image}: {error}')
        return failures
