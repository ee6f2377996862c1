from mmdet.models.losses import FocalLoss
from mmdet.models.losses.utils import weight_reduce_loss
from mmdet.registry import MODELS
from torch import Tensor

from afplugins import ops


@MODELS.register_module()
class LeanFocalLoss(FocalLoss):
    """``FocalLoss`` with the same values, in a fraction of the time and memory on a CPU."""

    def forward(
        self,
        pred: Tensor,
        target: Tensor,
        weight: Tensor | None = None,
        avg_factor: Tensor | float | None = None,
        reduction_override: str | None = None,
    ) -> Tensor:
        reduction = reduction_override or self.reduction
        by_row = target.dim() == 1 and (weight is None or weight.shape == target.shape) and reduction != 'none'
        if self.activated or not (pred.is_cpu and by_row):  # on a GPU, mmcv has one kernel for it
            return super().forward(pred, target, weight, avg_factor, reduction_override)
        if reduction == 'mean' and avg_factor is None:
            avg_factor = pred.numel()
        rows = ops.focal_loss(pred, target, self.alpha, self.gamma)
        return self.loss_weight * weight_reduce_loss(rows, weight, reduction, avg_factor)
