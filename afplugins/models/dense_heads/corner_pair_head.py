from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from mmdet.registry import MODELS
from mmdet.utils import InstanceList, OptInstanceList
from mmengine.structures import InstanceData
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.dense_heads.keypoint_head import KeypointHead, Stacks
from afplugins.models.layers.pooling import CornerPoolBlock
from afplugins.models.task_modules import PaddedObjects
from afplugins.models.task_modules.views import View, cells_to_pixels, to_image

CORNERS = {'top_left': ('top', 'left'), 'bottom_right': ('bottom', 'right')}  # with their pooling directions


@MODELS.register_module()
class CornerPairHead(KeypointHead):
    """Two corners with heatmaps, offsets and tags, after corner pooling: the head of CornerNet-Squeeze.

    It takes the arguments of ``KeypointHead``. The Gaussian windows of ignored objects carry no loss.
    """

    SIGMAS: ClassVar = dict.fromkeys(CORNERS, 6)
    WITH_OFFSETS = tuple(CORNERS)
    RADIUS = ops.exact_gaussian_radius, 0.3
    TEST_DEFAULTS: ClassVar = dict(k=20, num_dets=100, tag_threshold=0.5)

    def __init__(
        self, *args: Any, pool_channels: int = 128, pull_weight: float = 0.1, push_weight: float = 0.1, **shared: Any
    ) -> None:
        super().__init__(*args, **shared)
        self.pull_weight = pull_weight
        self.push_weight = push_weight
        self.pools = self.per_stack(list(self.SIGMAS), lambda kind: self.pool(kind, pool_channels))
        self.tags = self.per_stack(list(CORNERS), lambda _: self.branch(1))

    def pool(self, kind: str, pool_channels: int) -> nn.Module:
        return CornerPoolBlock(self.in_channels, pool_channels, CORNERS[kind])

    def keypoints(self, boxes: Tensor) -> Tensor:
        """(B, G, N, 2), in the order of ``SIGMAS``."""
        return boxes.unflatten(-1, (2, 2))

    def forward(self, x: Sequence[Tensor], last_only: bool = False) -> tuple[Stacks, ...]:
        """Heatmap logits, offsets and tags."""
        pooled = {
            stack: {kind: pool(x[stack]) for kind, pool in self.pools[stack].items()}
            for stack in self.stacks_to_run(x, last_only)
        }
        return tuple(
            [[branch(features[kind]) for kind, branch in layers[stack].items()] for stack, features in pooled.items()]
            for layers in (self.heatmaps, self.offsets, self.tags)
        )

    def loss_by_feat(
        self,
        heatmaps: Stacks,
        offsets: Stacks,
        tags: Stacks,
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        objects = PaddedObjects.from_instances(batch_gt_instances)
        targets = self.targets(objects, self.keypoints(objects.boxes), heatmaps, batch_img_metas)
        weights = None
        if any(batch_gt_instances_ignore or ()):
            ignored = objects.ignored(batch_gt_instances_ignore)
            windows = self.targets(ignored, self.keypoints(ignored.boxes), heatmaps, batch_img_metas).heatmaps
            weights = [window == 0 for window in windows]
        embedding = [
            ops.pull_and_push(targets.read(first, 0)[..., 0], targets.read(second, 1)[..., 0], targets.valid)
            for first, second in tags
        ]
        pull, push = (torch.stack(stacks).mean() for stacks in zip(*embedding))
        return dict(
            loss_heatmap=self.focal_loss(heatmaps, targets.heatmaps, weights),
            loss_offset=self.offset_loss(offsets, targets),
            loss_pull=self.pull_weight * pull,
            loss_push=self.push_weight * push,
            unmatched=targets.skipped,
        )

    def pairs(self, outputs: Sequence[Stacks]) -> Tensor:
        """The last stack's rows of ``ops.corner_decode``."""
        heatmaps, offsets, tags = (stacks[-1][:2] for stacks in outputs[:3])
        return ops.corner_decode(
            heatmaps, offsets, tags, **self.options('k', 'num_dets', 'tag_threshold', 'drop_border')
        )

    def decode(self, outputs: Sequence[Stacks], batch_img_metas: list[dict], rescale: bool) -> list[View]:
        map_shape = outputs[0][-1][0].shape[2:]
        return [self.view(rows, map_shape, meta, rescale) for rows, meta in zip(self.pairs(outputs), batch_img_metas)]

    @staticmethod
    def view(rows: Tensor, map_shape: Sequence[int], meta: dict, rescale: bool) -> View:
        """Turn the rows of ``ops.corner_decode`` into proposals in pixels."""
        corners = cells_to_pixels(rows[:, :4].unflatten(1, (2, 2)), map_shape, meta['batch_input_shape'])
        return View(pairs_to_instances(to_image(corners, meta, rescale), rows), meta)


def pairs_to_instances(corners: Tensor, rows: Tensor) -> InstanceData:
    """The rows that are no padding, with (N, 2, 2) ``corners`` as their boxes."""
    found = InstanceData(
        bboxes=corners.flatten(1), scores=rows[:, 4], corner_scores=rows[:, 5:7], labels=rows[:, 7].long()
    )
    return found[found.scores > 0]
