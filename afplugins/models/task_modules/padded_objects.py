from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmdet.structures.bbox import get_box_tensor
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


def real_objects(batch: Sequence[InstanceData]) -> Tensor:
    """(B, G), false for padding. It needs no boxes, which mask heads lack."""
    return pad_sequence([torch.ones_like(image.labels, dtype=torch.bool) for image in batch], batch_first=True)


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

    def ignored(self, batch: Sequence[InstanceData | None] | None) -> 'PaddedObjects':
        """The same images' ignored objects. mmdet may pass None for them, or leave out their labels."""
        filled = []
        for image in batch or [None] * len(self.boxes):
            boxes = get_box_tensor(image.bboxes) if image else self.boxes[0, :0]
            labels = image.labels if image and 'labels' in image else self.labels.new_zeros(len(boxes))
            filled.append(InstanceData(bboxes=boxes, labels=labels))
        return self.from_instances(filled)
