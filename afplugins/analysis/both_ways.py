import torch
from mmdet.models import BaseDetector, CenterNetHead, SingleStageDetector
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmengine import ConfigDict
from mmengine.structures import InstanceData

from afplugins.models import CornerNetSaccade, DenseBox, NmsFreeMixin
from afplugins.models.task_modules import dense_decode
from afplugins.models.task_modules.suppression import suppress

WITHOUT, WITH = 'without NMS', 'with NMS'


@torch.no_grad()
def detect_both_ways(model: BaseDetector, data: dict) -> dict[str, InstanceData]:
    """One packed image's detections without NMS and with it. One of the two is the model's usual result."""
    if not isinstance(model, SingleStageDetector) or not isinstance(head := model.bbox_head, BaseDenseHead):
        raise ValueError(f'{type(model).__name__} is no single-stage detector with a dense head.')
    own = head.test_cfg
    limit = (own or {}).get('max_per_img', 100)
    if isinstance(head, NmsFreeMixin):
        changes: dict = {WITHOUT: dict(with_nms=False), WITH: dict(with_nms=True)}
    else:  # mmcv's NMS only sorts when it is given no settings
        changes = {WITHOUT: dict(nms=None, merge_boxes=False), WITH: {}}

    features = None
    if not isinstance(model, CornerNetSaccade | DenseBox):  # which run their networks many times
        data = model.data_preprocessor(data)
        features = model.extract_feat(data['inputs'])
    results = {}
    try:
        for name, change in changes.items():
            head.test_cfg = ConfigDict(own or {}, **change)
            if features is None:
                results[name] = model.test_step(data)[0].pred_instances
            else:
                (results[name],) = head.predict(features, data['data_samples'], rescale=True)
    finally:
        head.test_cfg = own
    if isinstance(head, CenterNetHead):  # it never applies NMS itself
        results[WITH] = suppress(results[WITH], dense_decode.DEFAULTS['nms'], limit)
    order = results[WITHOUT].scores.argsort(descending=True, stable=True)
    results[WITHOUT] = results[WITHOUT][order[:limit] if limit >= 0 else order]  # YOLOX applies no limit
    return results
