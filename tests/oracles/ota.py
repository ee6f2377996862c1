"""OTA's assignment for one image, step by step: the full cost tensor, and Sinkhorn in the log domain."""

import torch
import torch.nn.functional as F
from mmdet.structures.bbox import bbox_overlaps


def focal(logits, targets, alpha=0.25, gamma=2):
    p = logits.sigmoid()
    hit = p * targets + (1 - p) * (1 - targets)
    entropy = F.binary_cross_entropy_with_logits(logits, targets, reduction='none')
    return (alpha * targets + (1 - alpha) * (1 - targets)) * (1 - hit) ** gamma * entropy


def assign(logits, boxes, points, strides, gt_boxes, gt_labels):
    """Each location's object, or -1."""
    count, (locations, classes) = len(gt_boxes), logits.shape
    x1, y1, x2, y2 = gt_boxes.T[..., None]
    x, y = points.T
    prior = (x1 < x) & (x < x2) & (y1 < y) & (y < y2)
    prior &= ((x - (x1 + x2) / 2).abs() < 2.5 * strides) & ((y - (y1 + y2) / 2).abs() < 2.5 * strides)

    shape = count, locations, classes
    class_cost = focal(logits.expand(shape), F.one_hot(gt_labels, classes).to(logits)[:, None].expand(shape)).sum(-1)
    ious = bbox_overlaps(gt_boxes, boxes)
    cost = class_cost - 1.5 * (ious + 1e-8).log() + 1e6 * ~prior
    cost = torch.cat([cost, focal(logits, torch.zeros_like(logits)).sum(-1)[None]])
    k = (ious * prior).topk(20).values.sum(-1).floor().clamp(min=1)
    supplies = torch.cat([k, (locations - k.sum())[None]])

    u, v = torch.ones_like(cost[:, :1]), torch.ones_like(cost[:1])
    for _ in range(50):
        v = v - 0.1 * ((u + v - cost) / 0.1).logsumexp(0, keepdim=True)
        u = u + 0.1 * (supplies.log()[:, None] - ((u + v - cost) / 0.1).logsumexp(1, keepdim=True))
    plan = ((u + v - cost) / 0.1).exp()
    owners = (plan / plan.amax(1, keepdim=True)).argmax(0)
    return owners.where(owners < count, -1)
