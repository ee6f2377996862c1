import math

from mmcv import imresize, rescale_size
from mmdet.datasets.transforms import Resize
from mmdet.registry import TRANSFORMS


@TRANSFORMS.register_module()
class SafeResize(Resize):
    """``Resize`` that never rounds the short side of a thin strip to nothing."""

    def _resize_img(self, results: dict) -> None:
        image = results['img']
        if self.keep_ratio and 0 in (size := rescale_size(image.shape[1::-1], results['scale'])):
            size = max(size[0], 1), max(size[1], 1)
            image, *zooms = imresize(image, size, True, self.interpolation, backend=self.backend)
            results.update(img=image, img_shape=image.shape[:2], scale_factor=tuple(zooms), keep_ratio=True)
        else:
            super()._resize_img(results)


@TRANSFORMS.register_module()
class ResizeToFit(Resize):
    """Scale an image until its long side is ``long_side``, but by no more than ``max_zoom``.

    Unlike ``Resize``, it never rounds the short side of a thin strip to nothing.
    """

    def __init__(self, long_side: int, max_zoom: float = math.inf) -> None:
        super().__init__(scale=(long_side, long_side))
        self.long_side = long_side
        self.max_zoom = max_zoom

    def _resize_img(self, results: dict) -> None:
        height, width = results['img'].shape[:2]
        zoom = min(self.long_side / max(height, width), self.max_zoom)
        results['scale'] = (max(int(width * zoom + 0.5), 1), max(int(height * zoom + 0.5), 1))
        super()._resize_img(results)
