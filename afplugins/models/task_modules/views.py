"""Bring keypoint detections from one or more views of an image to a single result.

A view is the image resized, perhaps flipped, and then padded, in that order.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmdet.structures.bbox import bbox_flip
from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.suppression import suppress

DEFAULTS: dict = dict(
    nms=dict(type='soft_nms', method='gaussian', sigma=0.5, min_score=0.001, offset=1),
    max_per_img=100,
    score_thr=0.001,
    min_bbox_size=0,
    suppress_ghosts=False,
    merge_boxes=False,
)


class View(NamedTuple):
    """What a head proposes in one view, before any suppression."""

    found: InstanceData  # bboxes, scores, labels, and extreme_points or corner_scores
    meta: dict
    centers: InstanceData | None = None  # Triplet's, as boxes of no size

    def unflipped(self) -> 'View':
        """Undo the view's flip on proposals that are in the original's pixels."""
        if not self.meta.get('flip'):
            return self
        flip = self.meta['ori_shape'], self.meta['flip_direction']

        def mirror(found: InstanceData) -> InstanceData:
            fields = dict(found.items(), bboxes=bbox_flip(found.bboxes, *flip))
            if 'extreme_points' in found:
                fields['extreme_points'] = ops.flip_extreme_points(found.extreme_points, *flip)
            return InstanceData(**fields)

        return View(mirror(self.found), self.meta, None if self.centers is None else mirror(self.centers))


def cells_to_pixels(points: Tensor, map_shape: Sequence[int], input_shape: Sequence[int]) -> Tensor:
    """Scale (..., 2) x and y from a map to the network's input."""
    return points * (points.new_tensor(input_shape[::-1]) / points.new_tensor(map_shape[::-1]))


def image_area(like: Tensor, meta: dict) -> tuple[Tensor, Tensor]:
    """The x and y at which the image starts and ends within the padded view."""
    top, bottom, left, right = map(float, meta.get('border', (0, meta['img_shape'][0], 0, meta['img_shape'][1])))
    return like.new_tensor([left, top]), like.new_tensor([right, bottom])


def to_image(points: Tensor, meta: dict, rescale: bool, clip: bool = True) -> Tensor:
    """Clip (..., 2) points of a view to the image and, with ``rescale``, move them to the original's pixels."""
    start, end = image_area(points, meta)
    if rescale:
        scale = points.new_tensor(meta.get('scale_factor', (1, 1)))
        points, end = (
            (points - start) / scale,
            ((end - start) / scale).minimum(end.new_tensor(meta['ori_shape'][1::-1])),
        )
        start = 0 * start
    return points.clamp(start, end) if clip else points


def merge_views(views: Sequence[InstanceData], test_cfg: dict) -> InstanceData:
    """One soft-NMS over all views, then the optional steps. ``test_cfg`` may set any key of ``DEFAULTS``."""
    cfg = {**DEFAULTS, **test_cfg}
    proposals = InstanceData.cat(list(views))
    proposals.index = torch.arange(len(proposals), device=proposals.labels.device)
    found = suppress(proposals, cfg['nms'], cfg['max_per_img'])
    picked = found.pop('index')
    if cfg['merge_boxes']:
        fields = proposals.bboxes, proposals.scores, proposals.labels, proposals.corner_scores
        found.bboxes = ops.merge_picked_boxes(*fields, picked, cfg['nms']['sigma'], cfg['nms']['min_score'])
    found.pop('corner_scores', None)
    if cfg['suppress_ghosts']:
        found.scores = ops.suppress_ghosts(found.bboxes, found.scores, found.labels)
    found = found[found.scores.argsort(descending=True, stable=True)]
    sides = found.bboxes[:, 2:] - found.bboxes[:, :2]
    return found[(found.scores > cfg['score_thr']) & (sides > cfg['min_bbox_size']).all(dim=1)]
