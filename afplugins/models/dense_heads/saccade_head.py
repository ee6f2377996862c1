from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from mmdet.registry import MODELS
from mmdet.utils import InstanceList, OptInstanceList
from torch import Tensor

from afplugins import ops
from afplugins.models.dense_heads.corner_pair_head import CornerPairHead
from afplugins.models.dense_heads.keypoint_head import Stacks
from afplugins.models.task_modules import PaddedObjects, views

SIZES = ('large', 'medium', 'small')  # of the objects on the attention maps at strides 16, 8 and 4


@MODELS.register_module()
class SaccadeHead(CornerPairHead):
    """``CornerPairHead`` with three attention maps, for ``CornerNetSaccade``.

    The backbone or neck gives the same number of maps for each stack. Among a stack's maps,
    ``attention_indices`` names those at strides 16, 8 and 4, which have ``attention_channels``,
    and ``corner_index`` the one that corners are read from. The defaults fit Hourglass-54.
    """

    RADIUS = ops.exact_gaussian_radius, 0.5
    TEST_DEFAULTS: ClassVar = dict(
        k=12, num_dets=12, tag_threshold=0.3, drop_border=True, nms=dict(views.DEFAULTS['nms'], sigma=0.7)
    )

    def __init__(
        self,
        *args: Any,
        attention_channels: Sequence[int] = (384, 384, 256),
        attention_indices: Sequence[int] = (0, 1, 2),
        corner_index: int = -1,
        **shared: Any,
    ) -> None:
        super().__init__(*args, **shared)
        self.attention_indices = attention_indices
        self.corner_index = corner_index
        widths = dict(zip(SIZES, attention_channels, strict=True))
        self.attention = self.per_stack(SIZES, lambda size: self.branch(1, widths[size], self.prior_logit))

    def forward(self, x: Sequence[Tensor], last_only: bool = False, with_attention: bool = True) -> tuple[Stacks, ...]:
        """Heatmap logits, offsets, tags and attention logits."""
        count = len(x) // self.num_stacks
        maps = [x[start : start + count] for start in range(0, len(x), count)]
        features = [stack[self.corner_index] for stack in maps]
        attention = [
            [
                branch(maps[stack][index])
                for index, branch in zip(self.attention_indices, self.attention[stack].values())
            ]
            for stack in (self.stacks_to_run(features, last_only) if with_attention else ())
        ]
        return *super().forward(features, last_only), attention

    def loss_by_feat(  # type: ignore[override]
        self,
        heatmaps: Stacks,
        offsets: Stacks,
        tags: Stacks,
        attention: Stacks,
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        """Ignored objects have attention targets too: a closer look may show them whole."""
        objects = PaddedObjects.from_instances(batch_gt_instances)
        ignored = objects.ignored(batch_gt_instances_ignore)
        boxes, _, valid = (torch.cat(fields, dim=1) for fields in zip(objects, ignored))
        size = boxes.new_tensor(batch_img_metas[0]['batch_input_shape'][::-1] * 2)
        boxes = boxes.clamp(min=0).minimum(size)
        valid &= (boxes[..., 2:] > boxes[..., :2]).all(dim=-1)
        targets = ops.attention_targets(boxes, valid, [level.shape[2:] for level in attention[0]])
        losses = super().loss_by_feat(
            heatmaps, offsets, tags, batch_gt_instances, batch_img_metas, batch_gt_instances_ignore
        )
        # The authors divide by the number of stacks a second time.
        return dict(losses, loss_attention=self.focal_loss(attention, targets) / len(attention))

    def maps_to_show(self, heatmaps: Stacks, *others: Stacks) -> list[dict[str, Tensor]]:
        """The attention on the two downsized views, or on the first if they run one at a time."""
        return [
            {
                f'{size} objects, view {view + 1}': maps[view].float().sigmoid()
                for size, maps in zip(SIZES, others[2][-1])
            }
            for view in range(min(len(heatmaps[-1][0]), 2))
        ]
