from collections.abc import Sequence
from typing import NamedTuple

import torch
from mmdet.structures.bbox import get_box_tensor
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence


class PaddedObjects(NamedTuple):
    """A batch's ground truth, padded to the count of its fullest image."""

    boxes: Tensor  # (B, G, 4)
    labels: Tensor  # (B, G)
    valid: Tensor  # (B, G); false for padding

    @classmethod
    def from_instances(cls, batch: Sequence[InstanceData]) -> 'PaddedObjects':
        return cls(
            pad_sequence([get_box_tensor(image.bboxes).float() for image in batch], batch_first=True),
            pad_sequence([image.labels for image in batch], batch_first=True),
            pad_sequence([torch.ones_like(image.labels, dtype=torch.bool) for image in batch], batch_first=True),
        )
