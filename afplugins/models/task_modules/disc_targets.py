"""DenseBox's targets. Everything is in pixels of the map, whose pixel i has its centre at i + 0.5."""

from typing import NamedTuple

from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.padded_objects import PaddedObjects


class Discs(NamedTuple):
    """Both (B, C, P)."""

    positive: Tensor
    unknown: Tensor  # may not serve as a negative


def _squared_distances(centers: Tensor, points: Tensor) -> Tensor:
    """(..., 2) and (P, 2) give (..., P)."""
    return (centers[..., :1] - points[:, 0]).square_() + (centers[..., 1:] - points[:, 1]).square_()


def disc_owners(objects: PaddedObjects, points: Tensor, radius_ratio: float) -> Tensor:
    """(B, P): of the objects whose disc covers a pixel, that with the nearest centre; -1 if none.

    A disc's radius is ``radius_ratio`` times the box's shorter side, and reaches the nearest pixel at least.
    """
    if objects.labels.numel() == 0:
        return objects.labels.new_full((len(objects.labels), len(points)), -1)
    sides = (objects.boxes[..., 2:] - objects.boxes[..., :2]).amin(dim=-1, keepdim=True)  # 0 for padding
    distances = _squared_distances(ops.box_centers(objects.boxes), points)
    covered = (distances <= (radius_ratio * sides).square().clamp(min=0.5)) & (sides > 0)
    return ops.cheapest_owners(distances, covered)


def landmark_discs(objects: PaddedObjects, landmarks: Tensor, points: Tensor, radius: float) -> Discs:
    """``landmarks`` is (B, G, K, 3), as in COCO. An unlabelled one is unknown throughout its object's box."""
    labelled = landmarks[..., 2:] > 0
    positive = ((_squared_distances(landmarks[..., :2], points) <= radius**2) & labelled).any(dim=1)
    inside = ops.inside_boxes(objects.boxes, points)  # (B, G, P)
    return Discs(positive, (~labelled[..., 0]).mT.float() @ inside.float() > 0)
