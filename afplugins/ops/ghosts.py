from torch import Tensor


def suppress_ghosts(boxes: Tensor, scores: Tensor, labels: Tensor, min_score: float = 0.2, factor: float = 3) -> Tensor:
    """Return the scores, with those of ghosts halved.

    Equal objects in a row also yield a box around them all. Such a box scores above
    ``min_score``, and the boxes of its class inside it, itself included, sum to more than
    ``factor`` times its score.
    """
    inside = (boxes[:, None, :2] <= boxes[:, :2]) & (boxes[:, 2:] <= boxes[:, None, 2:])  # (outer, inner, 2)
    contained = ((inside.all(dim=-1) & (labels[:, None] == labels)) * scores).sum(dim=1)
    return scores.where((scores <= min_score) | (contained <= factor * scores), scores / 2)
