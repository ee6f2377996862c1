from collections.abc import Sequence

import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import autocast_box_type

from afplugins.datasets.transforms.window import cut_window


@TRANSFORMS.register_module()
class SaccadeCrop(BaseTransform):
    """CornerNet-Saccade's training view: a square around one object, zoomed within that object's size class.

    Objects that are at most half visible, or whose longer side is under ``min_side``, are flagged
    as ignored: they get attention targets but no corners. ``empty_zooms`` serve images with no object.

    The authors never shrink a large object, though inference does. With ``glance_prob``, that share
    of the crops instead has a zoom that inference uses: one to four times that of a glance.
    """

    def __init__(
        self,
        size: int = 255,
        min_side: int = 16,
        empty_zooms: Sequence[float] = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0, 1.1),
        glance_prob: float = 0,
    ) -> None:
        self.size = size
        self.min_side = min_side
        self.empty_zooms = empty_zooms
        self.glance_prob = glance_prob

    @autocast_box_type()
    def transform(self, results: dict) -> dict:
        height, width = results['img'].shape[:2]
        boxes = results['gt_bboxes'].tensor[:, :4].numpy().clip(0, [width, height] * 2)
        boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)]
        if len(boxes) > 0:
            box = boxes[np.random.randint(len(boxes))]
            zoom = self._random_zoom((box[2:] - box[:2]).max())
        else:
            box, zoom = None, np.random.choice(self.empty_zooms)
        if np.random.rand() < self.glance_prob:
            zoom = np.random.uniform(0.75, 1) * self.size / max(height, width) * np.random.choice([1, 2, 2, 4])
        spans = (None, None) if box is None else (zoom * box[0::2], zoom * box[1::2])
        centered = np.random.rand() < 0.5
        x, y = (self._random_start(int(zoom * length), span, centered) for length, span in zip((width, height), spans))

        visible_share = cut_window(results, x, y, self.size, zoom)
        pixels = results['gt_bboxes'].tensor[:, :4].numpy().astype(int)
        too_small = (pixels[:, 2:] - pixels[:, :2]).max(axis=1) < self.min_side
        results['gt_ignore_flags'] = results['gt_ignore_flags'] | (visible_share <= 0.5) | too_small
        return results

    def _random_zoom(self, longer_side: float) -> float:
        low, high = (96, self.size - 1) if longer_side > 96 else (32, 96) if longer_side > 32 else (16, 32)
        return np.random.randint(low, high + 1) / float(longer_side)

    def _random_start(self, length: int, span: np.ndarray | None, centered: bool) -> int:
        """Where the window starts on one axis of the zoomed image; ``span`` is the object's extent on it."""
        if length <= self.size:
            return length // 2 - self.size // 2
        if span is None:
            return np.random.randint(length - self.size + 1)
        if centered:
            low, high = (span.mean() + np.array([-1, 1]) * np.random.randint(15, size=2)).clip(0, length - 1)
            return np.random.randint(int(low), int(high) + 1) - self.size // 2
        low, high = np.sort([span[1] - self.size, span[0]]).clip(0, length - self.size)  # the object may be wider
        return np.random.randint(int(low), int(high) + 1)
