from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS


@TRANSFORMS.register_module()
class CrowdsAsObjects(BaseTransform):
    """Train on crowd regions like on any object, as the authors of the keypoint detectors do."""

    def transform(self, results: dict) -> dict:
        results['gt_ignore_flags'][:] = False
        return results
