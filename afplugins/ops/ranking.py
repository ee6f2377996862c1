"""Order (location, class) pairs by score."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

Activation = Callable[[Tensor], Tensor]  # it must not decrease


class TopDetections(NamedTuple):
    """Each (B, K), best first."""

    scores: Tensor
    locations: Tensor
    labels: Tensor


def rows_at(values: Tensor, locations: Tensor) -> Tensor:
    """(B, P, C) at (B, K) gives (B, K, C). Unlike ``take_along_dim``, it exports to ONNX."""
    return values.gather(1, locations[..., None].expand(-1, -1, values.size(-1)))


def at_most(values: Tensor, k: int) -> torch.return_types.topk:
    """The ``k`` largest of each row; all if there are fewer, or for -1. Traced, the count follows the input."""
    length = values.size(1)
    if k < 0:
        return values.topk(length)
    return values.topk(length.clamp(max=k) if torch.jit.is_tracing() else min(k, length))  # type: ignore[attr-defined]


def top_detections(
    logits: Tensor, factors: Tensor, k: int, multi_label: bool = True, activation: Activation = torch.sigmoid
) -> TopDetections:
    """Take the best ``k`` of ``activation(logits) * factors``, or all if there are fewer.

    ``logits`` is (B, P, C) and ``factors`` (B, P). Without ``multi_label`` a location offers only
    its best class.
    """
    num_classes = logits.size(2)
    # The k best pairs lie at the k best locations, so only those need all their scores.
    best, locations = at_most(activation(logits.amax(dim=-1)) * factors, k)
    logits = rows_at(logits, locations)  # (B, K, C)
    if not multi_label:
        return TopDetections(best, locations, logits.argmax(dim=-1))
    pairs = (activation(logits) * factors.gather(1, locations)[..., None]).flatten(1)
    scores, index = at_most(pairs, k)
    return TopDetections(scores, locations.gather(1, index // num_classes), index % num_classes)


def rank_loss(
    positives: Tensor, is_positive: Tensor, negatives: Tensor, margin: float = 0.5, num_negatives: int = 100
) -> Tensor:
    """Mean of ``max(0, margin - positive + negative)`` over the pairs within each row; 0 with no pair.

    ``positives`` is (B, G), padded where ``is_positive`` is false. Of ``negatives``, (B, N) with
    negative numbers as padding, the highest ``num_negatives`` take part.
    """
    hardest = negatives.topk(min(num_negatives, negatives.size(1)), sorted=False).values
    is_pair = is_positive[..., None] & (hardest >= 0)[:, None]  # (B, G, K)
    violation = torch.relu(margin - positives[..., None] + hardest[:, None])
    return (violation * is_pair).sum() / is_pair.sum().clamp(min=1)
