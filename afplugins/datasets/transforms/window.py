from collections.abc import Sequence

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmdet.registry import TRANSFORMS
from mmdet.structures.bbox import autocast_box_type


@TRANSFORMS.register_module()
class RandomWindow(BaseTransform):
    """CornerNet's crop: a square of side ``size`` times one of ``ratios``, black beyond the image.

    Its centre is at least ``margin`` from each edge, or half that, and so on, if the image is
    small. An object stays while any of it is in view. mmdet's ``RandomCenterCropPad`` drops those
    whose centre leaves, and draws again for ever if no centre can be in view.
    """

    def __init__(
        self,
        size: int = 511,
        ratios: Sequence[float] = (0.6, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3),
        margin: int = 128,
    ) -> None:
        self.size = size
        self.ratios = ratios
        self.margin = margin

    def _random_center(self, length: int) -> int:
        margin = self.margin
        while length <= 2 * margin:
            margin //= 2
        return np.random.randint(margin, length - margin)

    @autocast_box_type()
    def transform(self, results: dict) -> dict:
        if 'gt_masks' in results or 'gt_seg_map' in results:
            raise NotImplementedError('RandomWindow moves boxes and extreme points, not masks.')
        side = int(self.size * np.random.choice(self.ratios))
        dy, dx = (side // 2 - self._random_center(length) for length in results['img'].shape[:2])
        shift = np.array([[1, 0, dx], [0, 1, dy]], dtype=float)
        results['img'] = cv2.warpAffine(results['img'], shift, (side, side), flags=cv2.INTER_NEAREST)
        results['img_shape'] = (side, side)
        boxes = results['gt_bboxes']
        boxes.translate_((dx, dy))
        boxes.clip_((side, side))
        visible = ((boxes.widths > 0) & (boxes.heights > 0)).numpy()
        for key in results.keys() & {'gt_bboxes', 'gt_bboxes_labels', 'gt_ignore_flags'}:
            results[key] = results[key][visible]
        return results
