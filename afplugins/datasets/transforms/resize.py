import math

from mmcv import imresize, rescale_size
from mmdet.datasets.transforms import Resize
from mmdet.registry import TRANSFORMS


@TRANSFORMS.register_module()
class SafeResize(Resize):
    """``Resize`` that never rounds the short side of a thin strip to nothing."""

    def _resize_img(self, results: dict) -> None:
        image = results['img']
        size = rescale_size(image.shape[1::-1], results['scale']) if self.keep_ratio else results['scale']
        size = max(size[0], 1), max(size[1], 1)
        image, *zooms = imresize(image, size, True, self.interpolation, backend=self.backend)
        results.update(img=image, img_shape=image.shape[:2], scale_factor=tuple(zooms), keep_ratio=self.keep_ratio)


@TRANSFORMS.register_module()
class ResizeToFit(SafeResize):
    """Scale an image until its long side is ``long_side``, but by no more than ``max_zoom``."""

    def __init__(self, long_side: int, max_zoom: float = math.inf) -> None:
        super().__init__(scale=(long_side, long_side))
        self.long_side = long_side
        self.max_zoom = max_zoom

    def _resize_img(self, results: dict) -> None:
        height, width = results['img'].shape[:2]
        zoom = min(self.long_side / max(height, width), self.max_zoom)
        results['scale'] = int(width * zoom + 0.5), int(height * zoom + 0.5)
        super()._resize_img(results)
