"""Pair top-left with bottom-right corners by their tags, as CornerNet and its descendants do."""

from collections.abc import Sequence

import torch
from torch import Tensor

from afplugins.ops.peaks import read_at, refine, top_peaks


@torch.no_grad()
def corner_decode(
    heatmaps: Sequence[Tensor],
    offsets: Sequence[Tensor],
    tags: Sequence[Tensor],
    k: int = 100,
    num_dets: int = 1000,
    tag_threshold: float = 0.5,
    drop_border: bool = False,
) -> Tensor:
    """Return (B, D, 8) rows, best first, in map cells: box, score, the two corners' scores, class.

    Each argument holds the top-left map and then the bottom-right one; heatmaps are logits. Rows
    with the score -1 are padding. ``drop_border`` rejects corners in the map's outermost cells.
    """
    first, second = (top_peaks(logits, k) for logits in heatmaps)
    start, end = refine(first, offsets[0]), refine(second, offsets[1])  # (B, K, 2)
    first_ok, second_ok = first.scores > 0, second.scores > 0
    if drop_border:
        height, width = heatmaps[0].shape[2:]
        first_ok &= (first.x > 0) & (first.y > 0)
        second_ok &= (second.x < width - 1) & (second.y < height - 1)

    valid = first_ok[..., None] & second_ok[:, None] & (first.labels[..., None] == second.labels[:, None])
    valid &= (read_at(tags[0], first.x, first.y) - read_at(tags[1], second.x, second.y).mT).abs() <= tag_threshold
    valid &= (start[:, :, None] <= end[:, None]).all(dim=-1)
    pairs = ((first.scores[..., None] + second.scores[:, None]) / 2).where(valid, -1).flatten(1)
    scores, index = pairs.topk(min(num_dets, pairs.size(1)))
    i, j = index // end.size(1), index % end.size(1)
    columns = scores, first.scores.gather(1, i), second.scores.gather(1, j), first.labels.gather(1, i).float()
    corners = start.take_along_dim(i[..., None], dim=1), end.take_along_dim(j[..., None], dim=1)
    return torch.cat([*corners, torch.stack(columns, dim=-1)], dim=-1)


def pull_and_push(first: Tensor, second: Tensor, valid: Tensor) -> tuple[Tensor, Tensor]:
    """The associative embedding losses on the (B, G) tags of each object's two corners, summed over images.

    They equal mmdet's ``AssociativeEmbeddingLoss``, which loops over the objects.
    """
    count, mean = valid.sum(dim=1), (first + second) / 2
    pull = ((first - second) ** 2 / 2 * valid).sum(dim=1) / count.clamp(min=1)
    others = valid[..., None] & valid[:, None] & ~torch.eye(valid.size(1), dtype=torch.bool, device=valid.device)
    closeness = torch.relu(1 - (mean[..., None] - mean[:, None]).abs())
    push = (closeness * others).sum(dim=(1, 2)) / (count * (count - 1)).clamp(min=1)
    return pull.sum(), push.sum()
