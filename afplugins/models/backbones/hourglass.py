from typing import Any

from mmdet.models.backbones.hourglass import HourglassModule, HourglassNet
from mmdet.registry import MODELS
from torch import Tensor

from afplugins.models.layers.taps import recorded_outputs


@MODELS.register_module()
class KeypointHourglassNet(HourglassNet):
    """``HourglassNet`` that has no unused block with one stack, and can show its inner levels.

    With ``with_levels``, each stack's output is preceded by the merged output of each level of its
    hourglass, coarsest first. CornerNet-Saccade's attention reads those.
    """

    def __init__(self, *, with_levels: bool = False, **stock_arguments: Any) -> None:
        super().__init__(**stock_arguments)
        self.with_levels = with_levels
        if self.num_stacks == 1:
            del self.inters

    def forward(self, x: Tensor) -> list[Tensor]:
        if not self.with_levels:
            return super().forward(x)
        levels = [module for module in self.modules() if isinstance(module, HourglassModule)]
        with recorded_outputs(*levels, *self.out_convs) as outputs:  # inner levels finish first
            super().forward(x)
        return outputs
