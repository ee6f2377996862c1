"""``YOLOXHead``'s detections, without scoring every class and decoding every box first."""

from typing import Any

import torch
from mmdet.utils import InstanceList, OptConfigType
from mmengine.structures import InstanceData

from afplugins import ops
from afplugins.models.task_modules import Levels
from afplugins.models.task_modules.suppression import suppress


def predict_by_feat(
    head: Any,
    class_logits: Levels,
    box_outputs: Levels,
    objectness: Levels,
    batch_img_metas: list[dict],
    cfg: OptConfigType = None,
    rescale: bool = False,
    with_nms: bool = True,
) -> InstanceList:
    """Like the stock method, it neither clips boxes nor limits their number."""
    cfg, results = cfg or head.test_cfg, []
    scores = ops.best_scores(class_logits, objectness)
    for image, meta in enumerate(batch_img_metas):
        levels = []
        for (stride, _), best, logits, outputs in zip(head.prior_generator.strides, scores, class_logits, box_outputs):
            y, x = (best[image, 0] >= cfg['score_thr']).nonzero().unbind(dim=1)
            priors = stride * torch.stack([x, y, *[torch.ones_like(x)] * 2], dim=1)
            levels.append([priors, *(maps[image].movedim(0, -1)[y, x] for maps in (outputs, logits, best))])
        priors, outputs, logits, best = map(torch.cat, zip(*levels))
        boxes = head._bbox_decode(priors, outputs)
        boxes = boxes / boxes.new_tensor(meta['scale_factor']).repeat(2) if rescale else boxes
        found = InstanceData(bboxes=boxes, scores=best[:, 0], labels=logits.argmax(dim=1))
        results.append(suppress(found, cfg['nms'], -1) if with_nms else found)
    return results
