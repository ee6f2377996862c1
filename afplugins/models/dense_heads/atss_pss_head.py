import torch
from mmdet.models.dense_heads import ATSSHead
from mmdet.registry import MODELS
from mmdet.utils import InstanceList
from torch import Tensor, nn

from afplugins.models.dense_heads.selector_mixin import SelectorMixin
from afplugins.models.task_modules import Grid


@MODELS.register_module()
class ATSSPSSHead(SelectorMixin, ATSSHead):
    """ATSS without NMS. It takes the arguments of ``ATSSHead`` and of ``SelectorMixin``."""

    def predictors(self) -> dict[str, nn.Module]:
        return dict(cls=self.atss_cls, reg=self.atss_reg)

    def decode_boxes(self, grid: Grid, box_outputs: Tensor) -> Tensor:
        return self.decode_with_coder(grid, box_outputs)

    def stock_labels(self, sizes: list, batch_gt_instances: InstanceList, batch_img_metas: list[dict]) -> Tensor:
        anchors, valid = self.get_anchors(sizes, batch_img_metas, device=batch_gt_instances[0].labels.device)
        _, labels, *_ = self.get_targets(anchors, valid, batch_gt_instances, batch_img_metas)
        return torch.cat(labels, dim=1)
