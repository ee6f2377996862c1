from mmdet.registry import MODELS
from torch import Tensor, nn

from afplugins import ops


@MODELS.register_module()
class RankLoss(nn.Module):
    """Push each positive's score ``margin`` above the highest-scoring negatives.

    Pairs form within each image or, without ``per_image``, across the batch.
    """

    def __init__(
        self, margin: float = 0.5, num_negatives: int = 100, per_image: bool = True, loss_weight: float = 0.25
    ) -> None:
        super().__init__()
        self.margin = margin
        self.num_negatives = num_negatives
        self.per_image = per_image
        self.loss_weight = loss_weight

    def forward(self, positives: Tensor, is_positive: Tensor, negatives: Tensor) -> Tensor:
        """See ``ops.rank_loss``; a row is an image."""
        if not self.per_image:
            positives, is_positive, negatives = (x.reshape(1, -1) for x in (positives, is_positive, negatives))
        return self.loss_weight * ops.rank_loss(positives, is_positive, negatives, self.margin, self.num_negatives)
