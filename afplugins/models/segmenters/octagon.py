import numpy as np
import pycocotools.mask
import torch
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from torch import Tensor

from afplugins import ops


@MODELS.register_module()
class OctagonSegmenter:
    """The octagon through each object's extreme points, rasterised as COCO does polygons."""

    def __call__(self, sample: DetDataSample) -> Tensor:
        points, (height, width) = sample.pred_instances.extreme_points, sample.ori_shape[:2]
        if len(points) == 0:
            return points.new_zeros((0, height, width), dtype=torch.bool)
        encoded = pycocotools.mask.frPyObjects(ops.octagons(points).flatten(1).tolist(), height, width)
        masks = pycocotools.mask.decode(encoded).view(np.bool_)  # (H, W, N)
        return torch.from_numpy(masks).permute(2, 0, 1).to(points.device)
