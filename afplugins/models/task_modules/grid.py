from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from mmdet.utils import InstanceList
from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops

Levels = Sequence[Tensor]


def by_level(**pyramids: Levels) -> list[dict[str, Tensor]]:
    """The first image's maps as a head's ``maps_to_show``: a row for each pyramid."""
    return [{f'{name}, level {index}': level[0] for index, level in enumerate(maps)} for name, maps in pyramids.items()]


class Grid(NamedTuple):
    """The P locations of all levels."""

    priors: Tensor  # (P, 2) points or (P, 4) anchors
    points: Tensor  # (P, 2)
    strides: Tensor  # (P,)

    @classmethod
    def of(cls, prior_generator: Any, maps: Levels) -> 'Grid':
        # In float32 whatever the maps are: bfloat16 would move points by pixels.
        sizes = [level.shape[-2:] for level in maps]
        levels = prior_generator.grid_priors(sizes, dtype=torch.float32, device=maps[0].device)
        strides = [torch.full_like(level[:, 0], x) for level, (x, _) in zip(levels, prior_generator.strides)]
        priors = torch.cat(levels)
        return cls(priors, priors if priors.size(1) == 2 else ops.box_centers(priors), torch.cat(strides))

    def predictions(self, logits: Tensor, boxes: Tensor) -> InstanceList:
        """(B, P, C) logits and (B, P, 4) boxes as an assigner takes them, without gradients."""
        return [
            InstanceData(scores=image_logits, bboxes=image_boxes, priors=self.priors)
            for image_logits, image_boxes in zip(logits.detach(), boxes.detach())
        ]

    def center_region(self, boxes: Tensor, radius: float) -> Tensor:
        """(B, G, P): inside each box, and within ``radius`` strides of its centre."""
        return ops.inside_boxes(boxes, self.points) & ops.near_centers(boxes, self.points, radius * self.strides)
