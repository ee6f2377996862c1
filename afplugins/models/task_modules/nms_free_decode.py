"""From dense scores and boxes to detections: the one decode of every NMS-free head."""

from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.suppression import suppress

DEFAULTS = dict(
    max_per_img=100,
    score_thr=0,
    min_bbox_size=0,
    multi_label=True,
    # Heads inherit `nms` from stock configs, so its presence alone asks for nothing.
    with_nms=False,
    nms=dict(type='nms', iou_threshold=0.6),
    nms_pre=1000,
)


def decode_without_nms(
    logits: Tensor, factors: Tensor, boxes: Tensor, img_metas: list[dict], test_cfg: dict, rescale: bool
) -> list[InstanceData]:
    """Keep the best (location, class) pairs of all levels by ``sigmoid(logits) * factors``.

    ``logits`` is (B, P, C), ``factors`` (B, P) and ``boxes`` (B, P, 4), in input pixels.
    ``test_cfg`` may set any key of ``DEFAULTS``; every cut applies to the full product.
    """
    cfg = {**DEFAULTS, **test_cfg}
    count = cfg['nms_pre'] if cfg['with_nms'] else cfg['max_per_img']
    top = ops.top_detections(logits, factors, count if count >= 0 else logits[0].numel(), cfg['multi_label'])

    def per_image(pairs: list) -> Tensor:  # B (x, y) pairs as (B, 1, 4)
        return boxes.new_tensor(pairs).repeat(1, 2)[:, None]

    boxes = boxes.take_along_dim(top.locations[..., None], dim=1).clamp(min=0)
    boxes = boxes.minimum(per_image([meta['img_shape'][1::-1] for meta in img_metas]))
    if rescale:
        boxes = boxes / per_image([meta['scale_factor'] for meta in img_metas])
    sides = boxes[..., 2:] - boxes[..., :2]
    keep = (top.scores > cfg['score_thr']) & (sides > cfg['min_bbox_size']).all(dim=-1)

    results = [
        InstanceData(bboxes=boxes[image], scores=top.scores[image], labels=top.labels[image])[keep[image]]
        for image in range(len(img_metas))
    ]
    return [suppress(result, cfg['nms'], cfg['max_per_img']) for result in results] if cfg['with_nms'] else results
