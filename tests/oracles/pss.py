import math

import numpy as np
from scipy.optimize import linear_sum_assignment


def iou(a, b):
    overlap = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - overlap
    return overlap / max(union, 1e-6)


def match(scores, boxes, gt_boxes, gt_labels, candidates, alpha=0.8):
    """The (location, class) pairs of one image that maximise the summed quality."""
    quality = np.zeros((len(gt_boxes), len(boxes)))
    for j, (gt_box, label) in enumerate(zip(gt_boxes, gt_labels)):
        for i in candidates[j]:
            quality[j, i] = scores[i][label] ** (1 - alpha) * iou(boxes[i], gt_box) ** alpha
    return {(i, gt_labels[j]) for j, i in zip(*linear_sum_assignment(quality, maximize=True))}


def focal_loss_sum(scores, positives):
    total = 0
    for i, row in enumerate(scores):
        for c, p in enumerate(row):
            if (i, c) in positives:
                total -= 0.25 * (1 - p) ** 2 * math.log(p)
            else:
                total -= 0.75 * p**2 * math.log(1 - p)
    return total


def rank_terms(scores, positives, margin=0.5, num_negatives=100):
    negatives = [p for i, row in enumerate(scores) for c, p in enumerate(row) if (i, c) not in positives]
    hardest = sorted(negatives, reverse=True)[:num_negatives]
    return [max(0, margin - scores[i][c] + negative) for i, c in positives for negative in hardest]
