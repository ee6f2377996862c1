from mmdet.models.task_modules import AssignResult
from mmdet.structures.bbox import bbox_overlaps
from mmengine.structures import InstanceData
from torch import Tensor

from afplugins.models.task_modules.padded_objects import PaddedObjects


def assign_result(owners: Tensor, pred_instances: InstanceData, gt_instances: InstanceData) -> AssignResult:
    """One image's (P,) objects, -1 for none, as mmdet's assigners return them."""
    boxes, labels = PaddedObjects.from_instances([gt_instances]).targets(owners[None], background=-1)
    ious = bbox_overlaps(pred_instances.bboxes, boxes[0], is_aligned=True)
    return AssignResult(len(gt_instances), owners + 1, ious, labels[0])
