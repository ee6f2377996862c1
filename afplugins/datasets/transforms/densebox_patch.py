from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.datasets.transforms import PackDetInputs
from mmdet.registry import TRANSFORMS

from afplugins.datasets.transforms.window import warp_window

SCALE_RANGE = 0.8, 1.25


@TRANSFORMS.register_module()
class DenseBoxPatch(BaseTransform):
    """A square of side ``size``, flipped at random. It reads the data set's objects, in place of ``LoadAnnotations``.

    With the chance ``object_prob`` it shows an object at 0.8 to 1.25 times ``object_height``, within
    ``shift`` of its middle; otherwise a random place, at a zoom within ``zoom_range``. Objects of
    other heights are left out, and so become background. Boxes are not clipped, so their centres stay true.

    With ``num_landmarks`` it moves the objects' COCO keypoints too. ``flip_pairs`` lists the
    indices that swap in a mirror; with None, nothing is flipped then.
    """

    def __init__(
        self,
        size: int = 240,
        object_height: float = 50,
        shift: float = 25,
        object_prob: float = 0.5,
        zoom_range: tuple[float, float] = (2**-3, 2**1.2),
        num_landmarks: int = 0,
        flip_pairs: Sequence[tuple[int, int]] | None = None,
    ) -> None:
        self.size, self.object_height, self.shift = size, object_height, shift
        self.object_prob, self.zoom_range, self.num_landmarks = object_prob, zoom_range, num_landmarks
        self.may_flip = not num_landmarks or flip_pairs is not None
        self.mirrored = np.arange(num_landmarks)
        for left, right in flip_pairs or ():
            self.mirrored[[left, right]] = right, left

    def transform(self, results: dict) -> dict:
        instances = results['instances']
        boxes = np.array([entry['bbox'] for entry in instances], np.float32).reshape(-1, 2, 2)  # corner, then x or y
        crowds = np.array([entry['ignore_flag'] for entry in instances], bool)
        zoom, center, reference = self._choose_view(boxes[~crowds], results['img'].shape[1::-1])
        corner = zoom * center - self.size / 2
        image, boxes = warp_window(results['img'], corner[0], corner[1], self.size, zoom), zoom * boxes - corner
        landmarks = self._read_landmarks(results)
        landmarks[..., :2] = zoom * landmarks[..., :2] - corner
        if self.may_flip and np.random.rand() < 0.5:
            image, landmarks = image[:, ::-1], landmarks[:, self.mirrored]
            boxes[..., 0], landmarks[..., 0] = self.size - boxes[:, ::-1, 0], self.size - landmarks[..., 0]

        ratios = (boxes[:, 1, 1] - boxes[:, 0, 1]) / reference
        kept = crowds | ((SCALE_RANGE[0] <= ratios) & (ratios <= SCALE_RANGE[1]))
        kept &= (boxes[:, 0] < self.size).all(axis=1) & (boxes[:, 1] > 0).all(axis=1)
        results.update(
            img=np.ascontiguousarray(image),
            img_shape=(self.size, self.size),
            gt_bboxes=boxes[kept].reshape(-1, 4).astype(np.float32),
            gt_bboxes_labels=np.array([entry['bbox_label'] for entry in instances], np.int64)[kept],
            gt_ignore_flags=crowds[kept],
            gt_keypoints=landmarks[kept],
        )
        return results

    def _choose_view(self, boxes: np.ndarray, image_size: tuple[int, int]) -> tuple[float, np.ndarray, float]:
        """The zoom, the point of the image in the patch's middle, and the height that positives must be near."""
        boxes = boxes[boxes[:, 1, 1] > boxes[:, 0, 1]]
        if len(boxes) == 0 or np.random.rand() >= self.object_prob:
            return _log_uniform(self.zoom_range), np.random.rand(2) * image_size, self.object_height
        box, height = boxes[np.random.randint(len(boxes))], self.object_height * _log_uniform(SCALE_RANGE)
        zoom = height / float(box[1, 1] - box[0, 1])
        return zoom, box.mean(axis=0) + np.random.uniform(-self.shift, self.shift, 2) / zoom, height

    def _read_landmarks(self, results: dict) -> np.ndarray:
        landmarks = np.zeros((len(results['instances']), self.num_landmarks, 3), np.float32)
        for row, entry in zip(landmarks, results['instances']):
            if self.num_landmarks and (points := entry.get('keypoints')):
                if len(points) != row.size:
                    raise ValueError(
                        f'{results["img_path"]} has an object with {len(points) / 3:g} keypoints, not {len(row)}.'
                    )
                row[:] = np.reshape(points, row.shape)
        return landmarks


@TRANSFORMS.register_module()
class PackKeypointInputs(PackDetInputs):
    """``PackDetInputs`` that also gives each object its ``keypoints``."""

    mapping_table: ClassVar = dict(PackDetInputs.mapping_table, gt_keypoints='keypoints')


def _log_uniform(limits: tuple[float, float]) -> float:
    return float(np.exp(np.random.uniform(*np.log(limits))))
