from typing import Any

from mmdet.structures.bbox import distance2bbox
from torch import Tensor, nn

from afplugins.models.task_modules import Grid


class FCOSDistances:
    """Gives ``FCOSHead``'s distances one unit: with ``norm_on_bbox`` strides, as the loss expects.

    The stock head switches to pixels in eval mode, which makes a frozen base's loss wrong.
    """

    norm_on_bbox: bool

    def forward_single(self: Any, x: Tensor, scale: nn.Module, stride: int) -> tuple[Tensor, Tensor, Tensor]:
        return super().forward_single(x, scale, stride=1)  # type: ignore[misc]

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return distance2bbox(grid.points, box_outputs * grid.strides[..., None] if self.norm_on_bbox else box_outputs)
