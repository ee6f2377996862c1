from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.models import SingleStageDetector
from mmdet.registry import MODELS
from mmdet.structures import SampleList
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules import Candidates, count_before_nms

SCALES = tuple(2 ** (-3 + 0.3 * step) for step in range(15))


@MODELS.register_module()
class DenseBox(SingleStageDetector):
    """The head knows objects of one height, so it looks at each image at all ``scales``; one NMS joins them.

    Each scaled image has sides that are multiples of ``size_divisor``, the backbone's largest stride.
    """

    def __init__(self, *args: Any, scales: Sequence[float] = SCALES, size_divisor: int = 8, **stock: Any) -> None:
        super().__init__(*args, **stock)
        self.scales = sorted(scales, key=lambda scale: abs(scale - 1))  # `predict --heatmaps` draws the first
        self.size_divisor = size_divisor

    def predict(self, batch_inputs: Tensor, batch_data_samples: SampleList, rescale: bool = True) -> SampleList:
        levels = [self._candidates_at(scale, batch_inputs) for scale in self.scales]
        found = Candidates(*(torch.cat(parts, dim=1) for parts in zip(*levels)))
        results = self.bbox_head.decode(found, [sample.metainfo for sample in batch_data_samples], None, rescale)
        return self.add_pred_to_datasample(batch_data_samples, results)

    def _candidates_at(self, scale: float, images: Tensor) -> Candidates:
        """In the pixels of ``images``. Only those that can reach the NMS are kept."""
        before = images.shape[-2:]
        after = [max(round(side * scale / self.size_divisor), 1) * self.size_divisor for side in before]
        scaled = F.interpolate(images, after, mode='bilinear')
        found = self.bbox_head.candidates(*self.bbox_head(self.extract_feat(scaled)))
        found = found.at(ops.at_most(found.logits.amax(dim=-1), count_before_nms(self.bbox_head.test_cfg)).indices)
        zoom = found.boxes.new_tensor([after[1] / before[1], after[0] / before[0]] * 2)
        return found._replace(boxes=found.boxes / zoom)
