from mmcv.ops import batched_nms
from mmengine.structures import InstanceData


def suppress(found: InstanceData, nms_cfg: dict | None, max_per_img: int) -> InstanceData:
    """Apply one of mmcv's NMS kinds within each class and keep the best, all of them with -1."""
    if len(found) == 0:
        return found[:0]
    if nms_cfg and found.bboxes.is_cpu:  # beyond this many boxes, a call for each class beats comparing all pairs
        nms_cfg = {'split_thr': 2000, **nms_cfg}
    survivors, kept = batched_nms(found.bboxes, found.scores.contiguous(), found.labels, nms_cfg)
    found = found[kept]
    found.scores = survivors[:, -1]
    return found[:max_per_img] if max_per_img >= 0 else found
