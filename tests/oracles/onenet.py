"""OneNet's cost and loss, one pair at a time."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment


def giou(a, b):
    overlap = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - overlap
    hull = (max(a[2], b[2]) - min(a[0], b[0])) * (max(a[3], b[3]) - min(a[1], b[1]))
    return overlap / union - (hull - union) / hull


def l1(a, b, width, height):
    return sum(abs(p - q) / side for p, q, side in zip(a, b, (width, height) * 2))


def as_positive(p):
    return -0.25 * (1 - p) ** 2 * math.log(p)


def as_negative(p):
    return -0.75 * p**2 * math.log(1 - p)


def costs(scores, boxes, gt_boxes, gt_labels, width, height):
    """(G, P)"""
    return np.array(
        [
            [
                2 * (as_positive(row[label]) - as_negative(row[label]))
                + 5 * l1(box, gt, width, height)
                - 2 * giou(box, gt)
                for row, box in zip(scores, boxes)
            ]
            for gt, label in zip(gt_boxes, gt_labels)
        ]
    ).reshape(len(gt_boxes), len(boxes))


def owners(cost, margin=None):
    """Each positive location's object."""
    result = {}
    for location in range(cost.shape[1]) if margin is not None else ():
        claims = [(row[location], gt) for gt, row in enumerate(cost) if row[location] < row.min() + margin]
        if claims:
            result[location] = min(claims)[1]
    return result | {location: gt for gt, location in zip(*linear_sum_assignment(cost))}


def loss_sums(scores, boxes, gt_boxes, gt_labels, width, height, positives):
    """The weighted class, L1 and GIoU losses of one image, before the division by the positives."""
    targets = {(location, gt_labels[gt]) for location, gt in positives.items()}
    focal = sum(
        (as_positive if (location, label) in targets else as_negative)(p)
        for location, row in enumerate(scores)
        for label, p in enumerate(row)
    )
    pairs = [(boxes[location], gt_boxes[gt]) for location, gt in positives.items()]
    return np.array([2 * focal, 5 * sum(l1(*p, width, height) for p in pairs), 2 * sum(1 - giou(*p) for p in pairs)])
