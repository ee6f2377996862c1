import math

import torch
import torch.nn.functional as F


def peaks(logits, k):
    """(score, class, x, y) of the k best 3×3 maxima of a (C, H, W) map."""
    scores = logits.sigmoid()
    cells = (scores == F.max_pool2d(scores, 3, stride=1, padding=1)).nonzero().tolist()
    return sorted(((scores[c, y, x].item(), c, x, y) for c, y, x in cells), reverse=True)[:k]


def decode(heatmaps, offsets, tags, k, num_dets, tag_threshold, drop_border):
    height, width = heatmaps[0].shape[1:]
    rows = []
    for first, label, x1, y1 in peaks(heatmaps[0], k):
        for second, other_label, x2, y2 in peaks(heatmaps[1], k):
            box = [
                x1 + offsets[0][0, y1, x1],
                y1 + offsets[0][1, y1, x1],
                x2 + offsets[1][0, y2, x2],
                y2 + offsets[1][1, y2, x2],
            ]
            if label != other_label or abs(tags[0][0, y1, x1] - tags[1][0, y2, x2]) > tag_threshold:
                continue
            if box[2] < box[0] or box[3] < box[1]:
                continue
            if drop_border and (x1 == 0 or y1 == 0 or x2 == width - 1 or y2 == height - 1):
                continue
            rows.append([*box, (first + second) / 2, first, second, label])
    return torch.tensor(sorted(rows, key=lambda row: -row[4])[:num_dets]).view(-1, 8)


def cut_view(image, y, x, zoom, canvas=255):
    side, y, x = int(canvas / zoom), int(y), int(x)
    top, bottom = max(y - side // 2, 0), min(y + side // 2, image.size(1))
    left, right = max(x - side // 2, 0), min(x + side // 2, image.size(2))
    y1, y2 = (canvas // 2 + int((edge - y) * canvas / side) for edge in (top, bottom))
    x1, x2 = (canvas // 2 + int((edge - x) * canvas / side) for edge in (left, right))
    view = torch.zeros(3, canvas, canvas)
    if y2 > y1 and x2 > x1:
        part = image[None, :, top:bottom, left:right].float()
        view[:, y1:y2, x1:x2] = F.interpolate(part, (y2 - y1, x2 - x1), mode='bilinear')[0]
    return view


def soft_nms_with_merging(rows, sigma=0.5):
    """Rows are box, score, two corner scores, class. Returns merged boxes with their scores, as picked."""
    waiting, results = [list(row) for row in rows], []
    while waiting:
        best = max(waiting, key=lambda row: row[4])
        waiting.remove(best)
        sums, weights = [best[i] * best[5 + i // 2] for i in range(4)], [best[5 + i // 2] for i in range(4)]
        for row in waiting:
            width, height = (min(best[i + 2], row[i + 2]) - max(best[i], row[i]) + 1 for i in (0, 1))
            if row[7] == best[7] and width > 0 and height > 0:
                areas = sum((box[2] - box[0] + 1) * (box[3] - box[1] + 1) for box in (best, row))
                decay = math.exp(-((width * height / (areas - width * height)) ** 2) / sigma)
                for i in range(4):
                    weights[i] += row[5 + i // 2] * (1 - decay) ** 10
                    sums[i] += row[i] * row[5 + i // 2] * (1 - decay) ** 10
                row[4] *= decay
        waiting = [row for row in waiting if row[4] >= 0.001]
        results.append([*(total / weight for total, weight in zip(sums, weights)), best[4], best[7]])
    return torch.tensor(results)
