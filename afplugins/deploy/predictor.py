import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import cv2
import mmcv
import numpy as np
from mmdet.structures import DetDataSample
from mmengine.structures import InstanceData
from tqdm import tqdm

from afplugins.datasets.images import MAX_PIXELS, read_image
from afplugins.deploy.drawing import draw_detections, draw_windows
from afplugins.deploy.heatmap_sheet import HeatmapRecorder
from afplugins.deploy.image_files import Job
from afplugins.deploy.video import Video

Key = TypeVar('Key')
FILE_FAULTS = (OSError, ValueError, cv2.error)


class Predictor:
    """Write a picture or video, and a JSON file, for each input.

    ``detector`` is a ``TorchDetector`` or an ``ExportedDetector``.
    """

    def __init__(self, detector: Any, score_thr: float = 0.3, batch_size: int = 4, heatmaps: bool = False) -> None:
        self.detector = detector
        self.score_thr = score_thr
        self.batch_size = 1 if heatmaps else batch_size
        self.heatmaps = HeatmapRecorder(getattr(detector, 'model', detector)) if heatmaps else None

    def write_all(self, jobs: Sequence[Job]) -> list[str]:
        """Go on past a bad file, and return a line for each."""
        failures = []

        def readable_images() -> Iterator[tuple[Job, np.ndarray]]:
            for job in tqdm(jobs, unit='file', disable=None):
                try:
                    if job.is_video:
                        self._write_video(job)
                    else:
                        yield job, read_image(job.source)
                except FILE_FAULTS as error:
                    failures.append(f'{job.source}: {error}')

        for batch in self._batches(readable_images()):
            try:
                for (job, image), result in zip(batch, self._detect(batch)):
                    self._write_image(job, image, result)
            except FILE_FAULTS as error:
                failures += [f'{job.source}: {error}' for job, _ in batch]
        return failures

    def _batches(self, items: Iterable[tuple[Key, np.ndarray]]) -> Iterator[list[tuple[Key, np.ndarray]]]:
        """Runs of images of one size, which together stay within the limit for one."""
        batch: list[tuple[Key, np.ndarray]] = []
        for key, image in items:
            if batch and batch[0][1].shape != image.shape:
                yield batch
                batch = []
            batch.append((key, image))
            if len(batch) >= min(self.batch_size, MAX_PIXELS // image[..., 0].size):
                yield batch
                batch = []
        if batch:
            yield batch

    def _detect(self, batch: Sequence[tuple[Any, np.ndarray]]) -> list[DetDataSample]:
        if self.heatmaps:
            self.heatmaps.take()
        results = self.detector([image for _, image in batch])
        for result in results:
            result.pred_instances = result.pred_instances[result.pred_instances.scores >= self.score_thr].cpu()
        return results

    def _write_image(self, job: Job, image: np.ndarray, result: DetDataSample) -> None:
        pictures = {'.jpg': draw_detections(image, result.pred_instances, self.detector.classes)}
        if self.heatmaps and (sheet := self.heatmaps.take()) is not None:
            pictures['.heatmaps.png'] = sheet
            if 'visited' in result:
                pictures['.crops.jpg'] = draw_windows(image, result.visited.bboxes)
        for suffix, picture in pictures.items():
            mmcv.imwrite(picture, str(job.output(suffix)))
        height, width = image.shape[:2]
        detections = self._records(result.pred_instances)
        job.output('.json').write_text(
            json.dumps(dict(image=str(job.source), width=width, height=height, detections=detections))
        )

    def _write_video(self, job: Job) -> None:
        frames = []
        with Video(job.source) as video, video.writer(job.output('.mp4')) as write:
            for batch in self._batches(enumerate(tqdm(video, total=video.length, leave=False, disable=None))):
                for (_, frame), result in zip(batch, self._detect(batch)):
                    write(draw_detections(frame, result.pred_instances, self.detector.classes))
                    frames.append(self._records(result.pred_instances))
        record = dict(video=str(job.source), width=video.width, height=video.height, fps=video.fps, frames=frames)
        job.output('.json').write_text(json.dumps(record))
        video.require_read_whole(len(frames))

    def _records(self, found: InstanceData) -> list[dict]:
        labels = found.labels.tolist()
        columns = dict(label=labels, name=[self.detector.classes[label] for label in labels])
        for name, field in dict(score='scores', box='bboxes', extreme_points='extreme_points').items():
            if field in found:
                columns[name] = found.get(field).double().numpy().round(4).tolist()
        return [dict(zip(columns, row)) for row in zip(*columns.values())]
