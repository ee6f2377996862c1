from collections.abc import Sequence
from typing import ClassVar

import torch
from mmdet.registry import MODELS
from mmdet.utils import InstanceList, OptInstanceList
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from afplugins import ops
from afplugins.models.dense_heads.keypoint_head import KeypointHead, Stacks
from afplugins.models.task_modules import PaddedObjects
from afplugins.models.task_modules.views import View, cells_to_pixels, to_image

SIDES = ('top', 'left', 'bottom', 'right')


@MODELS.register_module()
class ExtremeHead(KeypointHead):
    """Five heatmaps (four extreme points and the centre) and four offset maps. See ``KeypointHead``."""

    SIGMAS: ClassVar = dict.fromkeys((*SIDES, 'center'), 6)
    WITH_OFFSETS = SIDES
    RADIUS = ops.legacy_gaussian_radius, 0.7
    TEST_DEFAULTS: ClassVar = dict(aggregation=0.1, suppress_ghosts=True)

    def forward(self, x: Sequence[Tensor], last_only: bool = False) -> tuple[Stacks, Stacks]:
        stacks = self.stacks_to_run(x, last_only)
        return (
            [[branch(x[stack]) for branch in self.heatmaps[stack].values()] for stack in stacks],
            [[branch(x[stack]) for branch in self.offsets[stack].values()] for stack in stacks],
        )

    def loss_by_feat(
        self,
        heatmaps: Stacks,
        offsets: Stacks,
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        if not all('extreme_points' in gt for gt in batch_gt_instances):
            raise ValueError('ExtremeNet needs LoadExtremePoints and PackExtremeInputs in the training pipeline.')
        objects = PaddedObjects.from_instances(batch_gt_instances)
        points = pad_sequence([gt.extreme_points.float() for gt in batch_gt_instances], batch_first=True)
        points = torch.cat([points, ops.box_centers(objects.boxes)[..., None, :]], dim=-2)
        targets = self.targets(objects, points, heatmaps, batch_img_metas)
        return dict(
            loss_heatmap=self.focal_loss(heatmaps, targets.heatmaps),
            loss_offset=self.offset_loss(offsets, targets),
            unmatched=targets.skipped,
        )

    def decode(self, outputs: Sequence[Stacks], batch_img_metas: list[dict], rescale: bool) -> list[View]:
        heatmaps, offsets = (stacks[-1] for stacks in outputs)
        options = self.options('k', 'num_dets', 'aggregation', 'peak_threshold', 'center_threshold')
        batch_rows = ops.extreme_decode(heatmaps, offsets, **options)
        return [
            self.view(rows, heatmaps[0].shape[2:], meta, rescale) for rows, meta in zip(batch_rows, batch_img_metas)
        ]

    @staticmethod
    def view(rows: Tensor, map_shape: Sequence[int], meta: dict, rescale: bool) -> View:
        """Turn the rows of ``ops.extreme_decode`` into proposals in pixels."""
        points = cells_to_pixels(rows[:, 5:13].unflatten(1, (4, 2)), map_shape, meta['batch_input_shape'])
        points = to_image(points, meta, rescale)
        boxes = ops.extreme_points_to_boxes(points)
        return View(
            InstanceData(bboxes=boxes, scores=rows[:, 4], labels=rows[:, 13].long(), extreme_points=points), meta
        )

    def maps_to_show(self, heatmaps: Stacks, *others: Stacks) -> list[dict[str, Tensor]]:
        """Before and after aggregation."""
        (before,) = super().maps_to_show(heatmaps)
        after = {
            f'{side}, aggregated': ops.aggregate_edges(before[side], dim, self.test_cfg['aggregation'])
            for side, dim in zip(SIDES, (-1, -2, -1, -2))
        }
        return [before, {**after, 'center, never aggregated': before['center']}]
