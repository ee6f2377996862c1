from typing import Any

import torch
from mmdet.registry import DATASETS

from afplugins import ops
from afplugins.datasets import extreme_points
from afplugins.datasets.coco import CocoByNameDataset


@DATASETS.register_module()
class ExtremePointDataset(CocoByNameDataset):
    """A COCO data set in which every object has extreme points or an outline to take them from.

    Clicked points go under an annotation's ``extreme_points`` key, and come before its outline.
    An object with neither is an error, unless ``side_midpoints`` lets the middles of its box's
    sides stand in.
    """

    def __init__(self, *args: Any, side_midpoints: bool = False, **stock_arguments: Any) -> None:
        self.side_midpoints = side_midpoints
        super().__init__(*args, **stock_arguments)

    def extras(self, annotation: dict, instance: dict) -> dict:
        if clicks := annotation.get('extreme_points'):
            return dict(extreme_points=extreme_points.from_clicks(clicks).tolist())
        if extreme_points.has_outline(instance.get('mask')):
            return {}  # found on loading, so that a large set starts at once
        if self.side_midpoints or instance['ignore_flag']:
            return dict(extreme_points=ops.side_midpoints(torch.tensor(instance['bbox']).double()).tolist())
        raise ValueError(
            'it has no polygon, mask or extreme_points. To train on the middles of the '
            "box's sides, give the data set side_midpoints=True."
        )
