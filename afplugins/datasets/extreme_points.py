"""An object's top, left, bottom and right points, as (4, 2), from what an annotation offers."""

import math
from collections.abc import Sequence
from itertools import permutations
from typing import Literal

import cv2
import numpy as np
import pycocotools.mask

FlatEdge = Literal['extent', 'angle']

# For top, left, bottom and right: the axis that the point is extreme on, and -1 for its maximum.
_SIDES = ((1, 1), (0, 1), (1, -1), (0, -1))


def from_polygons(parts: Sequence[np.ndarray], flat_edge: FlatEdge = 'extent') -> np.ndarray:
    """The extreme vertices of (V, 2) polygons, each moved to the middle of the flat stretch it lies on.

    With 'extent', the authors' code, a stretch goes on while its vertices stay within 2% of the
    object's size from the side, and points are whole pixels. With 'angle', the paper, it goes on
    while its edges are within 3° of the side.
    """
    extent = np.ptp(np.concatenate(parts), axis=0) + 1
    points = np.empty((4, 2))
    for point, (axis, sign) in zip(points, _SIDES):
        part = min(parts, key=lambda part: (sign * part[:, axis]).min())
        start = (sign * part[:, axis]).argmin()
        ring = np.concatenate([part[start:], part[: start + 1]])  # from the extreme vertex round to itself
        stretch = []
        for walk in (ring, ring[::-1]):
            if flat_edge == 'extent':
                flat = np.abs(walk[1:, axis] - walk[0, axis]) <= 0.02 * extent[axis]
            else:
                edges = np.abs(np.diff(walk, axis=0))
                flat = edges[:, axis] <= math.tan(math.radians(3)) * edges[:, 1 - axis]
            stretch.append(walk[: 1 + np.logical_and.accumulate(flat).sum(), 1 - axis])
        along = np.concatenate(stretch)
        point[axis], point[1 - axis] = ring[0, axis], (along.min() + along.max()) / 2
    return np.trunc(points) if flat_edge == 'extent' else points


def from_mask(mask: np.ndarray, flat_edge: FlatEdge = 'extent') -> np.ndarray:
    """From the traced outline. Like a COCO box, the points enclose the last row and column of pixels."""
    grown = np.pad(mask.astype(np.uint8), ((0, 1), (0, 1)))
    corners = cv2.dilate(grown, np.ones((2, 2), np.uint8))  # the four corners of every pixel
    outlines, _ = cv2.findContours(corners, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    points = from_polygons([outline[:, 0].astype(float) for outline in outlines], flat_edge)
    if flat_edge == 'angle':  # a sloping edge is a staircase in pixels, and has an angle only once straightened
        straight = from_polygons([cv2.approxPolyDP(line, 1.5, True)[:, 0].astype(float) for line in outlines], 'angle')
        points[range(4), [0, 1, 0, 1]] = straight[range(4), [0, 1, 0, 1]]
    return points


def from_clicks(clicks: Sequence) -> np.ndarray:
    """From four (x, y) points in any order. Among ties the order top, left, bottom, right is kept."""
    points = np.asarray(clicks, dtype=float)
    if points.shape not in ((8,), (4, 2)) or not np.isfinite(points).all():
        raise ValueError(f'extreme_points must be four (x, y) points, not {clicks!r}')
    points = points.reshape(4, 2)
    # Where a click lies on two sides, each click should still be used once.
    orders = np.array(list(permutations(range(4))))
    reach = sum(sign * points[orders[:, side], axis] for side, (axis, sign) in enumerate(_SIDES))
    chosen = points[orders[np.argmin(reach)]]
    for point, (axis, sign) in zip(chosen, _SIDES):
        point[axis] = sign * (sign * points[:, axis]).min()
    return chosen


def has_outline(segmentation: object) -> bool:
    """Whether a COCO ``segmentation`` value describes any region."""
    if isinstance(segmentation, dict):
        return bool(pycocotools.mask.area(_compressed(segmentation)))
    return bool(_polygons(segmentation))


def from_segmentation(segmentation: list | dict, flat_edge: FlatEdge = 'extent') -> np.ndarray:
    """From a COCO ``segmentation`` value for which ``has_outline`` holds."""
    if isinstance(segmentation, dict):
        return from_mask(pycocotools.mask.decode(_compressed(segmentation)), flat_edge)
    return from_polygons([np.reshape(part, (-1, 2)).astype(float) for part in _polygons(segmentation)], flat_edge)


def _compressed(rle: dict) -> dict:
    return pycocotools.mask.frPyObjects(rle, *rle['size']) if isinstance(rle['counts'], list) else rle


def _polygons(segmentation: object) -> list[list]:
    if not isinstance(segmentation, list) or not segmentation:
        return []
    parts = segmentation if isinstance(segmentation[0], list) else [segmentation]  # VIA writes one flat list
    return [part for part in parts if len(part) >= 6 and len(part) % 2 == 0 and len(set(part)) > 1]
