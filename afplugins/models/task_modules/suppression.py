import torch
from mmcv.ops import batched_nms
from mmcv.ops.nms import ext_module
from mmengine.structures import InstanceData
from torch import Tensor

# On a CPU, mmcv compares all pairs of boxes, whatever their classes, so it gets a few classes at a time.
CPU_GROUP = 64  # boxes, about
CPU_SPLIT = 2000  # from this many boxes, the other kinds of NMS take one class at a time


def suppress(found: InstanceData, nms_cfg: dict | None, max_per_img: int) -> InstanceData:
    """Apply one of mmcv's NMS kinds within each class and keep the best, all of them with -1."""
    if len(found) == 0:
        return found[:0]
    boxes, scores, best = found.bboxes, found.scores.contiguous(), slice(max_per_img if max_per_img >= 0 else None)
    if nms_cfg and boxes.is_cpu:
        if nms_cfg.get('type', 'nms') == 'nms' and nms_cfg.keys() - {'type'} == {'iou_threshold'}:
            return found[_nms_in_groups(boxes, scores, found.labels, nms_cfg['iou_threshold'])[best]]
        nms_cfg = nms_cfg if nms_cfg.get('class_agnostic') else {'split_thr': CPU_SPLIT, **nms_cfg}
    survivors, kept = batched_nms(boxes, scores, found.labels, nms_cfg)
    found = found[kept[best]]
    found.scores = survivors[best, -1]
    return found


def _nms_in_groups(boxes: Tensor, scores: Tensor, labels: Tensor, iou_threshold: float) -> Tensor:
    """The indices that ``batched_nms`` keeps, best first. Its wrappers would cost more than each group's work."""
    apart = boxes.detach() + labels[:, None] * (boxes.detach().max() + 1)  # as mmcv keeps classes from overlapping
    groups, order = (labels % (len(labels) // CPU_GROUP + 1)).sort(stable=True)
    sizes = groups.unique_consecutive(return_counts=True)[1].tolist()
    parts = zip(order.split(sizes), apart[order].split(sizes), scores.detach()[order].split(sizes))
    kept = torch.cat([index[ext_module.nms(*part, iou_threshold=iou_threshold, offset=0)] for index, *part in parts])
    return kept[scores[kept].argsort(descending=True, stable=True)]
