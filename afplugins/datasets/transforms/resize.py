import math

from mmdet.datasets.transforms import Resize
from mmdet.registry import TRANSFORMS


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
