import numpy as np
import torch
from mmdet.datasets.transforms import LoadAnnotations, PackDetInputs
from mmdet.registry import TRANSFORMS

from afplugins.datasets import extreme_points
from afplugins.datasets.extreme_boxes import ExtremeBoxes
from afplugins.options import one_of


@TRANSFORMS.register_module()
class LoadExtremePoints(LoadAnnotations):
    """Load labels, and boxes as ``ExtremeBoxes``, in place of ``LoadAnnotations``.

    Args:
        flat_edge: The authors' 'extent' rule or the paper's 'angle' rule; see ``from_polygons``.
    """

    def __init__(self, flat_edge: extreme_points.FlatEdge = 'extent') -> None:
        super().__init__()
        self.flat_edge = one_of('flat_edge', flat_edge, ('extent', 'angle'))

    def _load_bboxes(self, results: dict) -> None:
        super()._load_bboxes(results)
        points = np.reshape([self._points(instance, results) for instance in results.get('instances', [])], (-1, 4, 2))
        results['gt_bboxes'] = ExtremeBoxes.from_points(torch.from_numpy(points).float())

    def _points(self, instance: dict, results: dict) -> np.ndarray:
        if 'extreme_points' in instance:
            return np.asarray(instance['extreme_points'])
        if not extreme_points.has_outline(instance.get('mask')):
            raise ValueError(
                f'The object at {instance["bbox"]} in {results.get("img_path")} has no outline. '
                'For boxes alone, use ExtremePointDataset with side_midpoints=True.'
            )
        return extreme_points.from_segmentation(instance['mask'], self.flat_edge)


@TRANSFORMS.register_module()
class PackExtremeInputs(PackDetInputs):
    """``PackDetInputs`` that splits ``ExtremeBoxes`` into plain ``bboxes`` and ``extreme_points`` (N, 4, 2)."""

    def transform(self, results: dict) -> dict:
        packed = super().transform(results)
        for instances in (packed['data_samples'].gt_instances, packed['data_samples'].ignored_instances):
            if isinstance(boxes := instances.get('bboxes'), ExtremeBoxes):
                instances.extreme_points = boxes.points
                instances.bboxes = boxes.convert_to('hbox')
        return packed
