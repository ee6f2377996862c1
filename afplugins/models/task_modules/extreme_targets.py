from typing import NamedTuple

import torch
from mmdet.utils import InstanceList
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from afplugins import ops
from afplugins.models.task_modules.padded_objects import PaddedObjects


class ExtremeTargets(NamedTuple):
    heatmaps: list[Tensor]  # five (B, C, H, W): top, left, bottom, right, centre
    cells: Tensor  # (B, G, 4) indices into a flattened map
    offsets: Tensor  # (B, G, 4, 2)
    valid: Tensor  # (B, G); false for padding, and for objects with no area in the image

    @classmethod
    def build(
        cls,
        batch_gt_instances: InstanceList,
        input_shape: tuple[int, int],
        shape: tuple[int, ...],
        min_overlap: float,
    ) -> 'ExtremeTargets':
        """``input_shape`` is the batch's (height, width) and ``shape`` a heatmap's (B, C, H, W)."""
        if not all('extreme_points' in gt for gt in batch_gt_instances):
            raise ValueError(
                'ExtremeNet trains on extreme points: put LoadExtremePoints and PackExtremeInputs in the pipeline.'
            )
        objects = PaddedObjects.from_instances(batch_gt_instances)
        points = pad_sequence([gt.extreme_points.float() for gt in batch_gt_instances], batch_first=True)
        map_size = points.new_tensor(shape[:1:-1])  # (W, H)
        points = (points * (map_size / points.new_tensor(input_shape[::-1]))).clamp(min=0).minimum(map_size)
        boxes = ops.extreme_points_to_boxes(points)
        sizes = boxes[..., 2:] - boxes[..., :2]
        valid = objects.valid & (sizes > 0).all(dim=-1)
        radii = ops.legacy_gaussian_radius(sizes.clamp(min=0), min_overlap)

        points = torch.cat([points, ops.box_centers(boxes)[..., None, :]], dim=-2)  # (B, G, 5, 2)
        cells = points.minimum(map_size - 1).long()
        heatmaps = [ops.gaussian_heatmaps(kind, radii, objects.labels, valid, shape) for kind in cells.unbind(dim=2)]
        x, y = cells[:, :, :4].unbind(dim=-1)
        return cls(heatmaps, y * shape[-1] + x, (points - cells)[:, :, :4], valid)
