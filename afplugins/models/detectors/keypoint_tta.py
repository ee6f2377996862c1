from typing import Any

from mmdet.registry import MODELS
from mmdet.structures import SampleList
from mmdet.utils import OptConfigType
from mmengine.model import BaseTTAModel

from afplugins.models.task_modules.views import merge_views


@MODELS.register_module()
class KeypointTTAModel(BaseTTAModel):
    """Flip and multi-scale testing with one soft-NMS over the raw boxes of all views.

    ``DetTTAModel`` would suppress within each view first, and drop the extreme points.
    ``tta_cfg`` overrides the detector's ``test_cfg`` for the merge.
    """

    def __init__(self, tta_cfg: OptConfigType = None, **stock_arguments: Any) -> None:
        super().__init__(**stock_arguments)
        self.tta_cfg = tta_cfg or {}

    def test_step(self, data: dict) -> SampleList:
        views = []
        for inputs, samples in zip(data['inputs'], data['data_samples']):
            view = self.module.data_preprocessor(dict(inputs=inputs, data_samples=samples), False)
            proposals = self.module.propose(view['inputs'], view['data_samples'])
            views.append(self.module.add_pred_to_datasample(view['data_samples'], proposals))
        return self.merge_preds(list(zip(*views)))

    def merge_preds(self, data_samples_list: list) -> SampleList:
        cfg = {**self.module.bbox_head.test_cfg, **self.tta_cfg}
        for views in data_samples_list:
            views[0].pred_instances = merge_views([view.pred_instances for view in views], cfg)
        return self.module.add_masks([views[0] for views in data_samples_list])
