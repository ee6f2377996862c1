from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from mmdet.structures.bbox import get_box_tensor
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from afplugins import ops


def real_objects(batch: Sequence[InstanceData]) -> Tensor:
    """(B, G), false for padding. It needs no boxes, which mask heads lack."""
    return pad_sequence([torch.ones_like(image.labels, dtype=torch.bool) for image in batch], batch_first=True)


def learnable(objects: InstanceData, img_meta: dict) -> InstanceData:
    """Those with an area and with their centre on the input. Stock heads fail on others. It waits for the device."""
    boxes = get_box_tensor(objects.bboxes)
    centers, size = ops.box_centers(boxes), boxes.new_tensor(img_meta['batch_input_shape'][::-1])
    return objects[((boxes[:, 2:] > boxes[:, :2]) & (centers >= 0) & (centers < size)).all(dim=1)]


class PaddedObjects(NamedTuple):
    """A batch's ground truth, padded to the count of its fullest image."""

    boxes: Tensor  # (B, G, 4)
    labels: Tensor  # (B, G)
    valid: Tensor  # (B, G); false for padding

    @classmethod
    def from_instances(cls, batch: Sequence[InstanceData]) -> 'PaddedObjects':
        boxes = [get_box_tensor(image.bboxes).float() for image in batch]
        labels = [image.labels for image in batch]
        return cls(pad_sequence(boxes, batch_first=True), pad_sequence(labels, batch_first=True), real_objects(batch))

    def targets(self, owners: Tensor, background: int) -> tuple[Tensor, Tensor]:
        """The boxes (B, P, 4) and labels (B, P) of (B, P) objects. For -1 they are zeros and ``background``."""
        boxes, labels = F.pad(self.boxes, (0, 0, 1, 0)), F.pad(self.labels, (1, 0), value=background)
        return ops.rows_at(boxes, owners + 1), labels.gather(1, owners + 1)

    def count_unmatched(self, owners: Tensor) -> Tensor:
        """How many objects are not among the (B, P) ``owners``."""
        return F.pad(self.valid, (1, 0)).scatter_(1, owners + 1, False).sum().float()

    def in_crowds(self, ignored: Sequence[InstanceData | None] | None, points: Tensor) -> Tensor:
        """(B, P): which points lie in one of the same images' ``ignored`` objects."""
        return ops.inside_boxes(self.ignored(ignored).boxes, points).any(dim=1)

    def ignored(self, batch: Sequence[InstanceData | None] | None) -> 'PaddedObjects':
        """The same images' ignored objects. mmdet may pass None for them, or leave out their labels."""
        filled = []
        for image in batch or [None] * len(self.boxes):
            boxes = get_box_tensor(image.bboxes) if image else self.boxes[0, :0]
            labels = image.labels if image and 'labels' in image else self.labels.new_zeros(len(boxes))
            filled.append(InstanceData(bboxes=boxes, labels=labels))
        return self.from_instances(filled)
