from abc import ABC, abstractmethod

import mmcv
import numpy as np
import torch
from mmdet.structures import DetDataSample
from torch import Tensor


class PromptedSegmenter(ABC):
    """Base for handing extreme points to a segmenter that takes prompts, as the paper does with DEXTR.

    It is no ``nn.Module``, so its weights stay out of the detector's checkpoints.
    """

    @abstractmethod
    def segment(self, image: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Given the original BGR image and (N, 4, 2) points, N > 0, return (N, H, W) masks."""

    def __call__(self, sample: DetDataSample) -> Tensor:
        points = sample.pred_instances.extreme_points
        if len(points) == 0:
            return points.new_zeros((0, *sample.ori_shape[:2]), dtype=torch.bool)
        if not sample.get('img_path'):
            raise ValueError(
                'A prompted segmenter reads the image from its path. For an array, call `segment` yourself.'
            )
        masks = self.segment(mmcv.imread(sample.img_path), points.cpu().numpy())
        return torch.as_tensor(masks, dtype=torch.bool, device=points.device)
