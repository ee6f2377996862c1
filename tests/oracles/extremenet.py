import math

import torch
import torch.nn.functional as F


def aggregate(scores, dim, weight=0.1):
    """F[i] = v[i] + (F[i-1] if v[i] >= v[i-1] else 0), from both ends."""
    v = scores.movedim(dim, 0)
    forward, backward = v.clone(), v.clone()
    for i in range(1, len(v)):
        forward[i] += torch.where(v[i] >= v[i - 1], forward[i - 1], 0)
        backward[-1 - i] += torch.where(v[-1 - i] >= v[-i], backward[-i], 0)
    return (v + weight * ((forward - v) + (backward - v))).movedim(0, dim)


def decode(heatmaps, offsets, k=40, num_dets=1000, aggregation=0.1, peak_threshold=0.1, center_threshold=0.1):
    """Enumerate all k⁴ quadruples of one image. Heatmaps are (C, H, W) logits."""
    *sides, center = (logits.sigmoid() for logits in heatmaps)
    score, label, y, x = [], [], [], []
    for axis, side in enumerate(sides):
        side = aggregate(side, -2 if axis % 2 else -1, aggregation)
        peaks = side * (side == F.max_pool2d(side, 3, stride=1, padding=1))
        best, index = peaks.flatten().topk(min(k, peaks.numel()))
        shape = [-1 if other == axis else 1 for other in range(4)]
        for values, found in zip((score, label, y, x), (best.clamp(max=1), *torch.unravel_index(index, side.shape))):
            values.append(found.view(shape))

    center = center[label[0], (y[0] + y[2]) // 2, (x[1] + x[3]) // 2]
    total = (score[0] + score[1] + score[2] + score[3] + 2 * center) / 6
    valid = center >= center_threshold
    for side in range(4):
        valid = valid & (label[side] == label[0]) & (score[side] >= peak_threshold)
        valid = valid & (y[0] <= y[side]) & (y[side] <= y[2]) & (x[1] <= x[side]) & (x[side] <= x[3])
    best, index = torch.where(valid, total, -1).flatten().topk(min(num_dets, total.numel()))

    chosen = torch.unravel_index(index[best >= 0], total.shape)
    points = []
    for side, pick in enumerate(chosen):
        column, row = x[side].flatten()[pick], y[side].flatten()[pick]
        points += [column + offsets[side][0, row, column], row + offsets[side][1, row, column]]
    box = [points[2], points[1], points[6], points[5]]
    return torch.stack([*box, best[best >= 0], *points, label[0].flatten()[chosen[0]]], dim=1)


def ghost_scores(boxes, scores, labels):
    """Update in place, best box first."""
    scores = list(scores)
    for k in sorted(range(len(boxes)), key=lambda k: -scores[k]):
        x1, y1, x2, y2 = boxes[k]
        inside = [
            score
            for (u1, v1, u2, v2), score, label in zip(boxes, scores, labels)
            if label == labels[k] and x1 <= u1 and y1 <= v1 and u2 <= x2 and v2 <= y2
        ]
        if scores[k] > 0.2 and sum(inside) > 3 * scores[k]:
            scores[k] /= 2
    return scores


def targets(objects, num_classes, input_shape, map_shape):
    """Five heatmaps, and (side, row, column, dx, dy) for each offset, from one image's (points, label) pairs."""
    heatmaps, offsets = torch.zeros(5, num_classes, *map_shape, dtype=torch.float64), []
    for points, label in objects:
        points = [(x * map_shape[1] / input_shape[1], y * map_shape[0] / input_shape[0]) for x, y in points]
        top, left, bottom, right = points
        w, h, o = math.ceil(right[0] - left[0]), math.ceil(bottom[1] - top[1]), 0.7
        radius = int(math.sqrt(o**2 * (w + h) ** 2 + 4 * o * (1 - o) * w * h) - o * (w + h))
        sigma = (2 * radius + 1) / 6
        for kind, (x, y) in enumerate([*points, ((left[0] + right[0]) / 2, (top[1] + bottom[1]) / 2)]):
            column, row = int(x), int(y)
            if kind < 4:
                offsets.append((kind, row, column, x - column, y - row))
            for v in range(max(row - radius, 0), min(row + radius + 1, map_shape[0])):
                for u in range(max(column - radius, 0), min(column + radius + 1, map_shape[1])):
                    bump = math.exp(-((u - column) ** 2 + (v - row) ** 2) / (2 * sigma**2))
                    heatmaps[kind, label, v, u] = max(heatmaps[kind, label, v, u], bump)
    return heatmaps, offsets


def focal_loss(logits, target):
    p = logits.double().sigmoid().clamp(1e-4, 1 - 1e-4)
    peak = target == 1
    total = ((1 - p) ** 2 * p.log())[peak].sum() + ((1 - target) ** 4 * p**2 * (1 - p).log())[~peak].sum()
    return -total / max(peak.sum(), 1)
