import json
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import cv2
import mmcv
import numpy as np
from mmcv.transforms import Compose
from mmdet.apis import inference_detector
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.utils import get_test_pipeline_cfg
from mmengine.structures import InstanceData
from tqdm import tqdm

from afplugins.deploy.acceleration import Precision, accelerate
from afplugins.deploy.drawing import draw_detections, draw_windows
from afplugins.deploy.heatmap_sheet import draw_heatmap_sheet
from afplugins.deploy.image_files import Job
from afplugins.deploy.loading import load_detector


class Predictor:
    """An accelerated detector that writes a picture and a JSON file for each image."""

    def __init__(
        self,
        config: Path,
        checkpoint: Path,
        device: str | None = None,
        precision: str = 'auto',
        heatmaps: bool = False,
    ) -> None:
        self.model = accelerate(load_detector(config, checkpoint, device), cast(Precision, precision))
        self.model.segmenter = None  # no masks are written
        self.classes = self.model.dataset_meta['classes']
        load, *steps = get_test_pipeline_cfg(self.model.cfg)
        self.pipeline = Compose([dict(load, type='mmdet.LoadImageFromNDArray'), *steps])
        self.heatmap_sheet: np.ndarray | None = None  # of the latest image
        if heatmaps:
            if not hasattr(getattr(self.model, 'bbox_head', None), 'maps_to_show'):
                raise ValueError('This model has no heatmaps to draw; the keypoint detectors of afplugins have.')
            self.model.bbox_head.register_forward_hook(self._draw_heatmaps)

    def _draw_heatmaps(self, head: BaseDenseHead, inputs: tuple, outputs: tuple) -> None:
        if self.heatmap_sheet is None:  # Saccade calls its head again for the crops
            self.heatmap_sheet = draw_heatmap_sheet(head.maps_to_show(*outputs))

    def write(self, job: Job, score_thr: float) -> None:
        content = job.image.read_bytes()
        image = mmcv.imfrombytes(content) if content else None
        if image is None:
            raise ValueError('not a readable image')
        self.heatmap_sheet = None
        result = inference_detector(self.model, image, self.pipeline)
        found = result.pred_instances[result.pred_instances.scores >= score_thr].cpu()
        mmcv.imwrite(draw_detections(image, found, self.classes), str(job.output('.jpg')))
        if self.heatmap_sheet is not None:
            mmcv.imwrite(self.heatmap_sheet, str(job.output('.heatmaps.png')))
            if 'visited' in result:
                mmcv.imwrite(draw_windows(image, result.visited.bboxes), str(job.output('.crops.jpg')))
        height, width = image.shape[:2]
        record = dict(image=str(job.image), width=width, height=height, detections=self._records(found))
        job.output('.json').write_text(json.dumps(record))

    def _records(self, found: InstanceData) -> list[dict]:
        labels = found.labels.tolist()
        columns = dict(label=labels, name=[self.classes[label] for label in labels])
        for name, field in dict(score='scores', box='bboxes', extreme_points='extreme_points').items():
            if field in found:
                columns[name] = found.get(field).double().numpy().round(4).tolist()
        return [dict(zip(columns, row)) for row in zip(*columns.values())]

    def write_all(self, jobs: Sequence[Job], score_thr: float) -> list[str]:
        """Go on past a bad file, and return a line for each."""
        failures = []
        for job in tqdm(jobs, unit='image', disable=None):
            try:
                self.write(job, score_thr)
            except (OSError, ValueError, cv2.error) as error:
                failures.append(f'{job.image}: {error}')
        return failures
