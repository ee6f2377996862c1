from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from mmdet.registry import MODELS
from mmengine.structures import InstanceData
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.dense_heads.corner_pair_head import CORNERS, CornerPairHead
from afplugins.models.dense_heads.keypoint_head import Stacks
from afplugins.models.layers.pooling import CascadeCornerPoolBlock, CenterPoolBlock
from afplugins.models.task_modules.views import View, cells_to_pixels, image_area, to_image

MAX_OVERHANG = 5  # pixels by which a box may leave the resized image


@MODELS.register_module()
class TripletHead(CornerPairHead):
    """Corner pairs confirmed by a centre (CenterNet: Keypoint Triplets, Duan et al. 2019, arXiv 1904.08189)."""

    SIGMAS: ClassVar = {**CornerPairHead.SIGMAS, 'center': 5}
    WITH_OFFSETS = tuple(SIGMAS)
    RADIUS = ops.legacy_gaussian_radius, 0.7
    TEST_DEFAULTS: ClassVar = dict(k=70, num_dets=1000, tag_threshold=0.5)

    def pool(self, kind: str, pool_channels: int) -> nn.Module:
        if kind == 'center':
            return CenterPoolBlock(self.in_channels, pool_channels)
        return CascadeCornerPoolBlock(self.in_channels, pool_channels, CORNERS[kind])

    def keypoints(self, boxes: Tensor) -> Tensor:
        return torch.cat([boxes, ops.box_centers(boxes)], dim=-1).unflatten(-1, (3, 2))

    def centers(self, outputs: Sequence[Stacks]) -> Tensor:
        """The last stack's (B, K, 4) centres, best first, in map cells: x, y, class, score."""
        peaks = ops.top_peaks(outputs[0][-1][2], self.test_cfg['k'])
        return torch.cat(
            [ops.refine(peaks, outputs[1][-1][2]), peaks.labels[..., None], peaks.scores[..., None]], dim=-1
        )

    def decode(self, outputs: Sequence[Stacks], batch_img_metas: list[dict], rescale: bool) -> list[View]:
        map_shape = outputs[0][-1][0].shape[2:]
        return [
            self.view_with_centers(rows, centers, map_shape, meta, rescale)
            for rows, centers, meta in zip(self.pairs(outputs), self.centers(outputs), batch_img_metas)
        ]

    @classmethod
    def view_with_centers(
        cls, rows: Tensor, centers: Tensor, map_shape: Sequence[int], meta: dict, rescale: bool
    ) -> View:
        shapes = map_shape, meta['batch_input_shape']
        start, end = image_area(rows, meta)
        within = (cells_to_pixels(rows[:, :2], *shapes) > start - MAX_OVERHANG).all(dim=1)
        within &= (cells_to_pixels(rows[:, 2:4], *shapes) < end + MAX_OVERHANG).all(dim=1)
        points = to_image(cells_to_pixels(centers[:, :2], *shapes), meta, rescale, clip=False)
        found = InstanceData(bboxes=points.repeat(1, 2), labels=centers[:, 2], scores=centers[:, 3])
        return cls.view(rows[within], map_shape, meta, rescale)._replace(centers=found[found.scores > 0])

    def merge(self, views: Sequence[View], **overrides: Any) -> InstanceData:
        """The centres of the views at the first view's scale serve the boxes of all."""
        scale = tuple(views[0].meta.get('scale_factor', ()))
        centers = InstanceData.cat(
            [view.centers for view in views if tuple(view.meta.get('scale_factor', ())) == scale]
        )
        table = torch.cat([centers.bboxes[:, :2], centers.labels[:, None], centers.scores[:, None]], dim=1)
        found = InstanceData.cat([view.found for view in views])
        found.scores = ops.central_region_scores(found.bboxes, found.scores, found.labels, table)
        return super().merge([View(found[found.scores > 0], views[0].meta)], **overrides)
