from typing import NoReturn

import torch
from mmdet.structures.bbox import HorizontalBoxes, register_box, register_box_converter
from torch import Tensor

from afplugins import ops


@register_box('extreme')
class ExtremeBoxes(HorizontalBoxes):
    """Boxes that carry their extreme points, so that mmdet's own transforms move both.

    A row is x1, y1, x2, y2, then the top's x, the left's y, the bottom's x and the right's y.
    x and y alternate, as the inherited clipping expects; it cuts each coordinate alone.
    """

    box_dim = 8
    tensor: Tensor

    @classmethod
    def from_points(cls, points: Tensor) -> 'ExtremeBoxes':
        along_sides = points[..., range(4), [0, 1, 0, 1]]
        return cls(torch.cat([ops.extreme_points_to_boxes(points), along_sides], dim=-1))

    @property
    def points(self) -> Tensor:
        """(N, 4, 2): top, left, bottom, right."""
        return self.tensor[..., [4, 1, 0, 5, 6, 3, 2, 7]].unflatten(-1, (4, 2))

    @property
    def centers(self) -> Tensor:
        return ops.box_centers(self.tensor[..., :4])

    @property
    def cxcywh(self) -> Tensor:
        return self.xyxy_to_cxcywh(self.tensor[..., :4])

    def flip_(self, img_shape: tuple[int, int], direction: str = 'horizontal') -> None:
        self.tensor = self.from_points(ops.flip_extreme_points(self.points, img_shape, direction)).tensor

    def translate_(self, distances: tuple[float, float]) -> None:
        self.tensor = self.tensor + self.tensor.new_tensor(distances).repeat(4)

    def rescale_(self, scale_factor: tuple[float, float]) -> None:
        self.tensor = self.tensor * self.tensor.new_tensor(scale_factor).repeat(4)

    def resize_(self, scale_factor: tuple[float, float]) -> None:
        centers = self.centers.tile(4)
        self.tensor = centers + (self.tensor - centers) * self.tensor.new_tensor(scale_factor).repeat(4)

    def rotate_(self, *arguments: object) -> NoReturn:
        raise NotImplementedError('A rotated or sheared object has other extreme points. Remove that transform.')

    project_ = rotate_


@register_box_converter(ExtremeBoxes, HorizontalBoxes)
def _without_points(rows: Tensor) -> Tensor:
    return rows[..., :4]
