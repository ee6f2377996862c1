from typing import Any

from mmdet.registry import MODELS
from mmdet.structures import SampleList
from mmdet.utils import InstanceList, OptConfigType
from mmengine.model import BaseTTAModel


@MODELS.register_module()
class KeypointTTAModel(BaseTTAModel):
    """Flip and multi-scale testing of a ``KeypointDetector``, with one soft-NMS over the raw boxes of all views.

    ``DetTTAModel`` would suppress within each view first, and knows neither extreme points nor
    shared centres. ``tta_cfg`` overrides the detector's ``test_cfg`` for the merge.
    """

    def __init__(self, tta_cfg: OptConfigType = None, **stock_arguments: Any) -> None:
        super().__init__(**stock_arguments)
        self.tta_cfg = tta_cfg or {}

    def test_step(self, data: dict) -> SampleList:
        batches = [
            self.module.data_preprocessor(dict(inputs=inputs, data_samples=samples), False)
            for inputs, samples in zip(data['inputs'], data['data_samples'])
        ]
        views = [self.module.propose(batch['inputs'], batch['data_samples']) for batch in batches]
        return self.module.add_pred_to_datasample(batches[0]['data_samples'], self.merge_preds(list(zip(*views))))

    def merge_preds(self, views_of_images: list) -> InstanceList:
        return [self.module.bbox_head.merge(views, **self.tta_cfg) for views in views_of_images]
