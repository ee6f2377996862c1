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
        side = int(self.size * np.random.choice(self.ratios))
        y, x = (self._random_center(length) - side // 2 for length in results['img'].shape[:2])
        cut_window(results, x, y, side)
        return results


def warp_window(image: np.ndarray, x: float, y: float, side: int, zoom: float) -> np.ndarray:
    """The square at (x, y) of the zoomed image, black beyond it."""
    # Pixel centres sit at half coordinates.
    matrix = np.array([[zoom, 0, (zoom - 1) / 2 - x], [0, zoom, (zoom - 1) / 2 - y]])
    return cv2.warpAffine(image, matrix, (side, side))


def cut_window(results: dict, x: int, y: int, side: int, zoom: float = 1) -> np.ndarray:
    """Cut a square at (x, y) of the zoomed image, in place, and return the visible share of each box that stays."""
    if 'gt_masks' in results or 'gt_seg_map' in results:
        raise NotImplementedError('This transform moves boxes and extreme points, not masks.')
    image, boxes = results['img'], results['gt_bboxes']
    results.update(img=warp_window(image, x, y, side, zoom), img_shape=(side, side))
    boxes.rescale_((zoom, zoom))
    areas = boxes.areas
    boxes.clip_((image.shape[0] * zoom, image.shape[1] * zoom))
    boxes.translate_((-x, -y))
    boxes.clip_((side, side))
    visible = ((boxes.widths > 0) & (boxes.heights > 0)).numpy()
    for key in results.keys() & {'gt_bboxes', 'gt_bboxes_labels', 'gt_ignore_flags'}:
        results[key] = results[key][visible]
    return (boxes.areas / areas).numpy()[visible]
