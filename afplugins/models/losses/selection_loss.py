from mmdet.registry import MODELS
from mmdet.utils import OptConfigType, reduce_mean
from torch import Tensor, nn


class SelectionLoss(nn.Module):
    """PSS's two losses on the product score, whose target is 1 only at each object's matched location.

    Args:
        loss_pss: A focal loss, applied to probabilities and divided by the number of matches.
        loss_rank: A ``RankLoss``; ``loss_weight=0`` turns it off.
    """

    def __init__(self, loss_pss: OptConfigType = None, loss_rank: OptConfigType = None) -> None:
        super().__init__()
        self.loss_pss = MODELS.build({'type': 'FocalLoss', **(loss_pss or {}), 'activated': True})
        self.loss_rank = MODELS.build({'type': 'RankLoss', **(loss_rank or {})})

    def forward(self, scores: Tensor, locations: Tensor, labels: Tensor, ignored: Tensor) -> dict[str, Tensor]:
        """``scores`` is (B, P, C); ``locations`` (-1 for none) and ``labels`` are (B, G).

        Where ``ignored`` (B, P) is true, only positives count.
        """
        num_classes = scores.size(-1)
        scores = scores.flatten(1)  # (B, P * C)
        matched = locations >= 0
        entries = locations.clamp(min=0) * num_classes + labels  # (B, G)
        targets = scores.new_zeros(scores.shape).scatter_add_(1, entries, matched.float())
        is_negative = (targets == 0) & ~ignored.repeat_interleave(num_classes, dim=1)
        num_matches = reduce_mean(matched.sum().float()).clamp(min=1)
        return dict(
            loss_pss=self.loss_pss(scores, targets, weight=targets + is_negative, avg_factor=num_matches),
            loss_rank=self.loss_rank(scores.gather(1, entries), matched, scores.where(is_negative, -1)),
        )
