from collections.abc import Sequence

from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.registry import MODELS
from mmdet.utils import InstanceList, OptConfigType, OptInstanceList, OptMultiConfig
from mmengine.structures import InstanceData
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.task_modules.extreme_targets import ExtremeTargets
from afplugins.models.task_modules.views import map_to_image, merge_views

SIDES = ('top', 'left', 'bottom', 'right')
DECODE_OPTIONS = ('k', 'num_dets', 'aggregation', 'peak_threshold', 'center_threshold')

Stacks = Sequence[Sequence[Tensor]]  # for each stack, its maps


@MODELS.register_module()
class ExtremeHead(BaseDenseHead):
    """Five heatmaps (four extreme points and the centre) and four offset maps, on each stack.

    Args:
        num_stacks: How many maps the backbone or neck gives, all of one size.
        min_overlap: Sets the Gaussians' radius; see ``ops.legacy_gaussian_radius``.
        prior_logit: The heatmaps' initial bias.
        test_cfg: Options of ``ops.extreme_decode`` and of ``merge_views``.
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        feat_channels: int = 256,
        num_stacks: int = 1,
        min_overlap: float = 0.7,
        prior_logit: float = -2.19,
        loss_heatmap: OptConfigType = None,
        loss_offset: OptConfigType = None,
        train_cfg: OptConfigType = None,
        test_cfg: OptConfigType = None,
        init_cfg: OptMultiConfig = None,
    ) -> None:
        super().__init__(init_cfg=init_cfg)
        self.num_classes = num_classes
        self.min_overlap = min_overlap
        self.train_cfg = train_cfg
        self.test_cfg = test_cfg or {}
        self.loss_heatmap = MODELS.build(loss_heatmap or dict(type='GaussianFocalLoss'))
        self.loss_offset = MODELS.build(loss_offset or dict(type='SmoothL1Loss'))

        def branches(names: Sequence[str], channels: int) -> nn.ModuleList:
            return nn.ModuleList(
                nn.ModuleDict({name: _predictor(in_channels, feat_channels, channels) for name in names})
                for _ in range(num_stacks)
            )

        self.heatmaps = branches((*SIDES, 'center'), num_classes)
        self.offsets = branches(SIDES, 2)
        for stack in self.heatmaps:
            for branch in stack.values():
                nn.init.constant_(branch[-1].bias, prior_logit)

    def forward(self, x: Sequence[Tensor], last_only: bool = False) -> tuple[Stacks, Stacks]:
        """Heatmap logits and offsets of every stack, or only of the last."""
        if len(x) != len(self.heatmaps):
            raise ValueError(
                f'ExtremeHead has num_stacks={len(self.heatmaps)} but was given {len(x)} maps. '
                'After a neck with several levels, keep one with PickLevel.'
            )
        stacks = range(len(x))[-1:] if last_only else range(len(x))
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
        """Summed over the kinds of keypoint and averaged over the stacks."""
        input_shape = batch_img_metas[0]['batch_input_shape']
        targets = ExtremeTargets.build(batch_gt_instances, input_shape, heatmaps[0][0].shape, self.min_overlap)
        num_peaks = [(target == 1).sum().clamp(min=1) for target in targets.heatmaps]
        focal = [
            self.loss_heatmap(logits.float().sigmoid().clamp(1e-4, 1 - 1e-4), target, avg_factor=count)
            for stack in heatmaps
            for logits, target, count in zip(stack, targets.heatmaps, num_peaks)
        ]
        smooth_l1 = [
            self.loss_offset(
                maps.flatten(2).mT.take_along_dim(targets.cells[..., side, None], dim=1).float(),  # (B, G, 2)
                targets.offsets[:, :, side],
                weight=targets.valid[..., None],
                avg_factor=targets.valid.sum() + 1e-4,
            )
            for stack in offsets
            for side, maps in enumerate(stack)
        ]
        losses = dict(loss_heatmap=sum(focal) / len(heatmaps), loss_offset=sum(smooth_l1) / len(offsets))
        ops.require_no_nan(*losses.values())
        return losses

    def predict(self, x: Sequence[Tensor], batch_data_samples: list, rescale: bool = False) -> InstanceList:
        metas = [sample.metainfo for sample in batch_data_samples]
        return self.predict_by_feat(*self(x, last_only=True), batch_img_metas=metas, rescale=rescale)

    def predict_by_feat(
        self, heatmaps: Stacks, offsets: Stacks, batch_img_metas: list[dict], rescale: bool = False
    ) -> InstanceList:
        return [merge_views([view], self.test_cfg) for view in self.decode(heatmaps, offsets, batch_img_metas, rescale)]

    def decode(self, heatmaps: Stacks, offsets: Stacks, batch_img_metas: list[dict], rescale: bool) -> InstanceList:
        """Every box that the last stack proposes, before any suppression."""
        options = {name: self.test_cfg[name] for name in DECODE_OPTIONS if name in self.test_cfg}
        batch_rows = ops.extreme_decode(heatmaps[-1], offsets[-1], **options)
        map_shape = heatmaps[-1][0].shape[-2:]
        return [rows_to_instances(rows, map_shape, meta, rescale) for rows, meta in zip(batch_rows, batch_img_metas)]

    def maps_to_show(self, heatmaps: Stacks, offsets: Stacks) -> list[dict[str, Tensor]]:
        """The first image's heatmaps before and after aggregation, each the maximum over the classes."""
        before = {name: maps[0].float().sigmoid() for name, maps in zip((*SIDES, 'center'), heatmaps[-1])}
        weight = self.test_cfg.get('aggregation', 0.1)
        after = {
            f'{side}, aggregated': ops.aggregate_edges(before[side], dim, weight)
            for side, dim in zip(SIDES, (-1, -2, -1, -2))
        }
        after['center, never aggregated'] = before['center']
        return [{name: maps.amax(dim=0) for name, maps in row.items()} for row in (before, after)]


def rows_to_instances(rows: Tensor, map_shape: Sequence[int], meta: dict, rescale: bool) -> InstanceData:
    """Turn the rows of ``ops.extreme_decode`` into detections in pixels."""
    points = map_to_image(rows[:, 5:13].unflatten(1, (4, 2)), map_shape, meta, rescale)
    boxes = ops.extreme_points_to_boxes(points)
    found = InstanceData(bboxes=boxes, scores=rows[:, 4], labels=rows[:, 13].long(), extreme_points=points)
    # Offsets can turn a box of one cell inside out, and clipping can flatten one.
    return found[(boxes[:, 2:] > boxes[:, :2]).all(dim=1)]


def _predictor(in_channels: int, feat_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(in_channels, feat_channels, 3, padding=1),
        nn.ReLU(inplace=True),
        nn.Conv2d(feat_channels, out_channels, 1),
    )
