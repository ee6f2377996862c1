import torch
from mmdet.models.dense_heads import FCOSHead
from mmdet.registry import MODELS
from mmdet.utils import InstanceList
from torch import Tensor, nn

from afplugins.models.dense_heads.fcos_distances import FCOSDistances
from afplugins.models.dense_heads.selector_mixin import SelectorMixin


@MODELS.register_module()
class PSSHead(FCOSDistances, SelectorMixin, FCOSHead):
    """FCOS without NMS. It takes the arguments of ``FCOSHead`` and of ``SelectorMixin``."""

    def predictors(self) -> dict[str, nn.Module]:
        return dict(cls=self.conv_cls, reg=self.conv_reg)

    def stock_labels(self, sizes: list, batch_gt_instances: InstanceList, batch_img_metas: list[dict]) -> Tensor:
        points = self.prior_generator.grid_priors(sizes, device=batch_gt_instances[0].labels.device)
        labels, _ = self.get_targets(points, batch_gt_instances)
        return torch.cat([level.view(len(batch_gt_instances), -1) for level in labels], dim=1)
