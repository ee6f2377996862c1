from typing import Any

from mmdet.models.detectors import SingleStageDetector
from mmdet.registry import MODELS
from mmdet.structures import SampleList
from mmdet.utils import InstanceList, OptConfigType
from torch import Tensor

from afplugins.models.task_modules.views import unflip


@MODELS.register_module()
class ExtremeNet(SingleStageDetector):
    """Bottom-up detection by grouping extreme and centre points (Zhou et al. 2019, arXiv 1901.08043).

    Results carry ``extreme_points`` (N, 4, 2): top, left, bottom, right. With a ``segmenter``,
    such as ``OctagonSegmenter``, they carry ``masks`` too, of the original image's size.
    """

    def __init__(self, *args: Any, segmenter: OptConfigType = None, **stock_arguments: Any) -> None:
        super().__init__(*args, **stock_arguments)
        self.segmenter = MODELS.build(segmenter) if segmenter else None

    def predict(self, batch_inputs: Tensor, batch_data_samples: SampleList, rescale: bool = True) -> SampleList:
        if self.segmenter and not rescale:
            raise ValueError("Masks have the original image's size, so a segmenter needs rescale=True.")
        return self.add_masks(super().predict(batch_inputs, batch_data_samples, rescale))

    def propose(self, batch_inputs: Tensor, batch_data_samples: SampleList) -> InstanceList:
        """One view's boxes on the original, unflipped image, before any suppression."""
        metas = [sample.metainfo for sample in batch_data_samples]
        outputs = self.bbox_head(self.extract_feat(batch_inputs), last_only=True)
        return list(map(unflip, self.bbox_head.decode(*outputs, metas, rescale=True), metas))

    def add_masks(self, batch_data_samples: SampleList) -> SampleList:
        if self.segmenter:
            for sample in batch_data_samples:
                sample.pred_instances.masks = self.segmenter(sample)
        return batch_data_samples
