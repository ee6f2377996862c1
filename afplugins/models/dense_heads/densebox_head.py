"""DenseBox (Huang et al. 2015, arXiv 1509.04874). Its scores are raw values, trained towards 0 and 1."""

from typing import Any

import torch
import torch.nn.functional as F
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.models.task_modules import MlvlPointGenerator
from mmdet.registry import MODELS
from mmdet.utils import InstanceList, OptConfigType, OptInstanceList
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from afplugins import ops
from afplugins.models.task_modules import Candidates, Grid, Levels, PaddedObjects, decode_with_nms
from afplugins.models.task_modules.disc_targets import Discs, disc_owners, landmark_discs

GREY_RADIUS, LANDMARK_RADIUS = 2, 1  # in pixels of the map


@MODELS.register_module()
class DenseBoxHead(BaseDenseHead):
    """A score for each class and four offsets at each pixel of one map.

    Args:
        object_height: The unit of the offsets, in input pixels.
        num_landmarks: Above 0, it adds the landmark branch, and the refine branch whose scores then
            rank the boxes. Objects may have ``keypoints``, (K, 3) as in COCO, or lack them.
        min_negatives: For each image, if the batch has fewer positives than that.
    """

    takes_any_layout = True  # so its maps stay channels-last

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        feat_channels: int = 512,
        stride: int = 4,
        object_height: float = 50,
        radius_ratio: float = 0.3,
        num_landmarks: int = 0,
        dropout: float = 0.5,
        min_negatives: int = 16,
        offset_weight: float = 3,
        landmark_weight: float = 0.5,
        train_cfg: OptConfigType = None,
        test_cfg: OptConfigType = None,
        init_cfg: Any = None,
    ) -> None:
        super().__init__(init_cfg or dict(type='Xavier', layer='Conv2d'))
        self.num_classes, self.num_landmarks = num_classes, num_landmarks
        self.stride, self.object_height, self.radius_ratio = stride, object_height, radius_ratio
        self.min_negatives, self.offset_weight, self.landmark_weight = min_negatives, offset_weight, landmark_weight
        self.train_cfg, self.test_cfg = train_cfg, test_cfg
        self.prior_generator = MlvlPointGenerator([stride])

        def branch(outputs: int) -> nn.Sequential:
            first, last = nn.Conv2d(in_channels, feat_channels, 1), nn.Conv2d(feat_channels, outputs, 1)
            return nn.Sequential(first, nn.ReLU(), nn.Dropout(dropout), last)

        self.score, self.offsets = branch(num_classes), branch(4)
        if num_landmarks:
            self.landmarks = branch(num_landmarks)
            self.refine = nn.Sequential(
                nn.MaxPool2d(2, ceil_mode=True),
                *(nn.Conv2d(num_classes + num_landmarks, 64, 3, padding=1), nn.ReLU()),
                *(nn.Conv2d(64, 64, 5, padding=2), nn.ReLU()),
                nn.Conv2d(64, num_classes, 1),  # it commutes with the upsampling, and is cheaper first
            )

    def forward(self, x: Levels) -> tuple[Levels, Levels]:
        """The maps of scores, and of offsets. With landmarks the first are scores, landmarks and refined scores."""
        heatmaps = [self.score(x[0])]
        if self.num_landmarks:
            heatmaps.append(self.landmarks(x[0]))
            refined = self.refine(torch.cat(heatmaps, dim=1))
            heatmaps.append(F.interpolate(refined, x[0].shape[-2:], mode='bilinear'))
        return heatmaps, [self.offsets(x[0])]

    def maps_to_show(self, heatmaps: Levels, offsets: Levels) -> list[dict[str, Tensor]]:
        return [dict(zip(('score', 'landmarks', 'refined'), (heatmap[0] for heatmap in heatmaps)))]

    def candidates(self, heatmaps: Levels, offsets: Levels) -> Candidates:
        points = Grid.of(self.prior_generator, offsets).points
        boxes = points.repeat(1, 2) - self.object_height * ops.flatten_levels(offsets)
        return Candidates(ops.flatten_levels(heatmaps[-1:]), torch.ones_like(boxes[..., 0]), boxes)

    def decode(self, found: Candidates, img_metas: list[dict], cfg: OptConfigType, rescale: bool) -> InstanceList:
        return decode_with_nms(found, img_metas, cfg or self.test_cfg, rescale, torch.relu)

    def predict_by_feat(
        self, *outputs: Levels, batch_img_metas: list[dict], cfg: OptConfigType = None, rescale: bool = False
    ) -> InstanceList:
        return self.decode(self.candidates(*outputs), batch_img_metas, cfg, rescale)

    def loss_by_feat(
        self,
        heatmaps: Levels,
        offsets: Levels,
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        """Every object given is a positive: ``DenseBoxPatch`` leaves out those of other scales."""
        points = Grid.of(self.prior_generator, offsets).points / self.stride
        objects = PaddedObjects.from_instances(batch_gt_instances)
        crowds = objects.in_crowds(batch_gt_instances_ignore, points * self.stride)[:, None]
        objects = objects._replace(boxes=objects.boxes / self.stride)
        owners = disc_owners(objects, points, self.radius_ratio)
        boxes, labels = objects.targets(owners, self.num_classes)
        discs = Discs(labels[:, None] == torch.arange(self.num_classes, device=labels.device)[:, None], crowds)

        loss_score, count = self._mined_loss(heatmaps[0], discs)
        errors = ops.flatten_levels(offsets) - (points.repeat(1, 2) - boxes) * self.stride / self.object_height
        loss_offset = (errors.square().sum(dim=-1) * (owners >= 0)).sum() / count
        losses = dict(loss_score=loss_score, loss_offset=self.offset_weight * loss_offset)
        if self.num_landmarks:
            marks = landmark_discs(objects, self._padded_landmarks(batch_gt_instances), points, LANDMARK_RADIUS)
            loss_landmark, _ = self._mined_loss(heatmaps[1], marks._replace(unknown=marks.unknown | crowds))
            losses['loss_landmark'] = self.landmark_weight * loss_landmark
            losses['loss_refine'], _ = self._mined_loss(heatmaps[2], discs)
        return dict(losses, unmatched=objects.count_unmatched(owners))

    def _mined_loss(self, heatmap: Tensor, discs: Discs) -> tuple[Tensor, Tensor]:
        """The mean squared error of the positives and as many negatives, over the whole batch; and their number."""
        positive = discs.positive.view(heatmap.shape)
        eligible = ~ops.dilate(positive, GREY_RADIUS) & ~discs.unknown.unflatten(-1, heatmap.shape[-2:])
        errors = (heatmap.float() - positive.float()).square()
        wanted = positive.sum().clamp(min=self.min_negatives * len(heatmap))
        counted = positive | ops.mine_negatives(errors, eligible, wanted, most=heatmap[:, 0].numel())
        count = counted.sum().clamp(min=1)
        return (errors * counted).sum() / count, count

    def _padded_landmarks(self, batch: InstanceList) -> Tensor:
        """(B, G, K, 3), in pixels of the map."""
        shape = (self.num_landmarks, 3)
        landmarks = [gt.get('keypoints', gt.bboxes.new_zeros(len(gt), *shape)) for gt in batch]
        if other := {marks.shape[1:] for marks in landmarks} - {shape}:
            raise ValueError(f'The head has num_landmarks={self.num_landmarks}, but the data has {other.pop()[0]}.')
        return pad_sequence(landmarks, batch_first=True) / self.stride
