from typing import Any

from mmdet.registry import MODELS
from mmdet.structures import SampleList
from mmdet.utils import InstanceList, OptConfigType
from torch import Tensor

from afplugins.models.detectors.keypoint_detector import KeypointDetector


@MODELS.register_module()
class ExtremeNet(KeypointDetector):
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
        return super().predict(batch_inputs, batch_data_samples, rescale)

    def add_pred_to_datasample(self, data_samples: SampleList, results_list: InstanceList) -> SampleList:
        data_samples = super().add_pred_to_datasample(data_samples, results_list)
        if self.segmenter:
            for sample in data_samples:
                sample.pred_instances.masks = self.segmenter(sample)
        return data_samples
