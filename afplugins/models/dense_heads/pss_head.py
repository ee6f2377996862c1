import torch
from mmdet.models.dense_heads import FCOSHead
from mmdet.registry import MODELS
from mmdet.structures.bbox import distance2bbox
from mmdet.utils import InstanceList
from torch import Tensor, nn

from afplugins.models.dense_heads.selector_mixin import SelectorMixin
from afplugins.models.task_modules import Grid


@MODELS.register_module()
class PSSHead(SelectorMixin, FCOSHead):
    """FCOS without NMS. It takes the arguments of ``FCOSHead`` and of ``SelectorMixin``."""

    def predictors(self) -> dict[str, nn.Module]:
        return dict(cls=self.conv_cls, reg=self.conv_reg)

    def forward_single(self, x: Tensor, scale: nn.Module, stride: int) -> tuple[Tensor, Tensor, Tensor]:
        """With ``norm_on_bbox``, distances are in strides in both modes, as the loss expects.

        The stock head switches to pixels in eval mode, which makes a frozen base's loss wrong.
        """
        return super().forward_single(x, scale, stride=1)

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return distance2bbox(grid.points, box_outputs * grid.strides[..., None] if self.norm_on_bbox else box_outputs)

    def stock_labels(self, sizes: list, batch_gt_instances: InstanceList, batch_img_metas: list[dict]) -> Tensor:
        points = self.prior_generator.grid_priors(sizes, device=batch_gt_instances[0].labels.device)
        labels, _ = self.get_targets(points, batch_gt_instances)
        return torch.cat([level.view(len(batch_gt_instances), -1) for level in labels], dim=1)
