"""Bring keypoint detections from one or more views of an image to a single result.

A view is the image resized, perhaps flipped, and then padded, in that order. Detections have
``bboxes``, ``scores``, ``labels`` and ``extreme_points``.
"""

from collections.abc import Sequence

from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.suppression import suppress

DEFAULTS = dict(
    nms=dict(type='soft_nms', method='gaussian', sigma=0.5, min_score=0.001, offset=1),
    max_per_img=100,
    score_thr=0,
    suppress_ghosts=True,
)


def map_to_image(points: Tensor, map_shape: Sequence[int], meta: dict, rescale: bool) -> Tensor:
    """Move (..., 2) points from map cells to the view's pixels or, with ``rescale``, the original's, and clip them."""
    size = points.new_tensor
    points = points * (size(meta['batch_input_shape'][::-1]) / size(list(map_shape)[::-1]))
    top, bottom, left, right = map(float, meta.get('border', (0, meta['img_shape'][0], 0, meta['img_shape'][1])))
    points = points.clamp(size([left, top]), size([right, bottom]))
    if not rescale:
        return points
    points = (points - size([left, top])) / size(meta.get('scale_factor', (1, 1)))
    return points.minimum(size(meta['ori_shape'][1::-1]))


def unflip(found: InstanceData, meta: dict) -> InstanceData:
    """Undo a view's flip on detections that are in the original's pixels."""
    if not meta.get('flip'):
        return found
    points = ops.flip_extreme_points(found.extreme_points, meta['ori_shape'], meta['flip_direction'])
    return InstanceData(
        bboxes=ops.extreme_points_to_boxes(points),
        scores=found.scores,
        labels=found.labels,
        extreme_points=points,
    )


def merge_views(views: Sequence[InstanceData], test_cfg: dict) -> InstanceData:
    """One soft-NMS over all views, then ghost suppression. ``test_cfg`` may set any key of ``DEFAULTS``."""
    cfg = {**DEFAULTS, **test_cfg}
    found = suppress(InstanceData.cat(list(views)), cfg['nms'], cfg['max_per_img'])
    if cfg['suppress_ghosts']:
        found.scores = ops.suppress_ghosts(found.bboxes, found.scores, found.labels)
    order = found.scores.argsort(descending=True, stable=True)
    return found[order[found.scores[order] > cfg['score_thr']]]
