"""FSAF's anchor-free targets and losses for one image, object by object and cell by cell."""

import math

import torch
import torch.nn.functional as F
from mmdet.structures.bbox import bbox_overlaps

from tests.oracles.ota import focal


def region(box, scale, stride, cells):
    """The cells of one level whose centre is in the box, and which overlap its middle part."""
    x1, y1, x2, y2 = box
    margin_x, margin_y = (x2 - x1) * (1 - scale) / 2, (y2 - y1) * (1 - scale) / 2
    return [
        index
        for index, (x, y, own) in enumerate(cells)
        if own == stride
        and x1 < x < x2
        and y1 < y < y2
        and max(x - stride / 2, x1 + margin_x) < min(x + stride / 2, x2 - margin_x)
        and max(y - stride / 2, y1 + margin_y) < min(y + stride / 2, y2 - margin_y)
    ]


def losses(logits, boxes, cells, gt_boxes, gt_labels, rule):
    """The summed class and box losses, and the number of positives. `cells` lists x, y and stride."""
    strides = sorted({cell[2] for cell in cells})
    one_hot = F.one_hot(gt_labels, logits.size(1)).float()
    box_losses = -bbox_overlaps(gt_boxes, boxes).clamp(min=1e-6).log()
    areas = (gt_boxes[:, 2:] - gt_boxes[:, :2]).prod(1)
    owners, weights = {}, torch.ones_like(logits)
    for index in areas.argsort(descending=True).tolist():
        box, costs = gt_boxes[index].tolist(), {}
        for level, stride in enumerate(strides):
            if core := region(box, 0.2, stride, cells):
                own = focal(logits[core], one_hot[index].expand(len(core), -1)).sum(1) + box_losses[index, core]
                by_size = math.floor(5 + math.log2(math.sqrt(areas[index]) / 224))
                costs[level] = own.mean() if rule == 'online' else abs(level + 3 - by_size)
        level = min(costs, key=costs.get)
        owners |= dict.fromkeys(region(box, 0.2, strides[level], cells), index)
        for stride in strides[max(level - 1, 0) : level + 2]:
            weights[region(box, 0.5, stride, cells), gt_labels[index]] = 0
    targets = torch.zeros_like(logits)
    for cell, index in owners.items():
        targets[cell, gt_labels[index]] = weights[cell, gt_labels[index]] = 1
    return (focal(logits, targets) * weights).sum(), sum(box_losses[i, cell] for cell, i in owners.items()), len(owners)
