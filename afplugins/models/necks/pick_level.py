from collections.abc import Sequence

from mmdet.registry import MODELS
from torch import Tensor, nn


@MODELS.register_module()
class PickLevel(nn.Module):
    """Keep one output of the neck before it in a list of necks, for heads that read a single map."""

    def __init__(self, index: int) -> None:
        super().__init__()
        self.index = index

    def forward(self, levels: Sequence[Tensor]) -> tuple[Tensor]:
        return (levels[self.index],)
