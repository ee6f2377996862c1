"""YOLOv1 (Redmon et al. 2016, arXiv 1506.02640). Its outputs are raw: no sigmoid and no softmax."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.registry import MODELS
from mmdet.structures.bbox import bbox_overlaps, bbox_xyxy_to_cxcywh
from mmdet.utils import InstanceList, OptConfigType, OptInstanceList
from torch import Tensor, nn

from afplugins import ops
from afplugins.models.task_modules import Candidates, Levels, PaddedObjects, decode_with_nms

MIN_SIDE = 0.005  # of the image; smaller objects are dropped
FIRST_CODE = (0.5, 0.5, 0.4, 0.4)  # an untrained box lies in the middle of its cell


@MODELS.register_module()
class YOLOv1Head(BaseDenseHead):
    """Fully connected layers from a backbone's last map, pooled to S×S, to S×S×(5B + C) numbers.

    ``forward`` returns class values (B, C, S, S), confidences (B, N, S, S) and box codes
    (B, N, 4, S, S), for N = ``num_boxes``, each as the only level of a pyramid.
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: int,
        grid_size: int = 7,
        num_boxes: int = 2,
        hidden_channels: Sequence[int] = (4096,),
        dropout: float = 0.5,
        coord_weight: float = 5,
        noobj_weight: float = 0.5,
        train_cfg: OptConfigType = None,
        test_cfg: OptConfigType = None,
        init_cfg: Any = None,
    ) -> None:
        super().__init__(init_cfg)
        self.num_classes, self.grid_size, self.num_boxes = num_classes, grid_size, num_boxes
        self.coord_weight, self.noobj_weight = coord_weight, noobj_weight
        self.train_cfg, self.test_cfg = train_cfg, test_cfg
        self.hidden, self.predictor = self._build_layers(in_channels, hidden_channels, dropout)
        with torch.no_grad():
            nn.init.normal_(self.predictor.weight, std=0.001)
            _, _, codes = self._split(self.predictor.bias.zero_()[None])
            codes.copy_(codes.new_tensor(FIRST_CODE)[:, None, None])

    def _bias_shape(self) -> tuple[int, int]:
        return self.grid_size, self.grid_size

    def _build_layers(self, in_channels: int, hidden: Sequence[int], dropout: float) -> tuple[nn.Module, Any]:
        widths = [in_channels * self.grid_size**2, *hidden]
        layers = [nn.Sequential(nn.Linear(*pair), nn.LeakyReLU(0.1), nn.Dropout(dropout)) for pair in pairwise(widths)]
        outputs = self.grid_size**2 * (5 * self.num_boxes + self.num_classes)
        return nn.Sequential(*layers), nn.Linear(widths[-1], outputs)

    def _split(self, vector: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Darknet's order: all classes, then all confidences, then all boxes, each cell by cell."""
        shape = self._bias_shape()
        cells = shape[0] * shape[1]
        blocks = vector.split([cells * self.num_classes, cells * self.num_boxes, cells * self.num_boxes * 4], dim=1)
        classes, confidences, codes = (block.unflatten(1, (*shape, -1)).permute(0, 3, 1, 2) for block in blocks)
        return classes, confidences, codes.unflatten(1, (self.num_boxes, 4))

    def forward(self, x: Levels) -> tuple[Levels, ...]:
        features = F.adaptive_avg_pool2d(x[-1], self.grid_size).flatten(1)
        return tuple([part] for part in self._split(self.predictor(self.hidden(features))))

    def maps_to_show(self, classes: Levels, confidences: Levels, codes: Levels) -> list[dict[str, Tensor]]:
        return [dict(score=classes[0][0] * confidences[0][0].amax(dim=0).clamp(min=0))]

    def loss_by_feat(
        self,
        classes: Levels,
        confidences: Levels,
        codes: Levels,
        batch_gt_instances: InstanceList,
        batch_img_metas: list[dict],
        batch_gt_instances_ignore: OptInstanceList = None,
    ) -> dict[str, Tensor]:
        """Half the paper's sum for each image, as in Darknet, whose rates the recipe gives. Crowds are background."""
        shape, values, confidence, code = _by_cell(classes, confidences, codes)
        objects = PaddedObjects.from_instances(batch_gt_instances)
        objects = objects._replace(boxes=objects.boxes / _input_size(code, batch_img_metas))
        cells, _ = ops.encode_in_cells(objects.boxes, shape)
        large_enough = (objects.boxes[..., 2:] - objects.boxes[..., :2]).amin(dim=-1) >= MIN_SIDE
        owners = ops.one_object_a_cell(cells.where(large_enough, -1), values.size(1))  # (B, cells)
        targets, labels = objects.targets(owners, background=0)

        boxes = ops.decode_from_cells(code.detach(), shape)  # (B, cells, N, 4)
        ious = bbox_overlaps(boxes, targets[:, :, None])[..., 0]
        distances = (bbox_xyxy_to_cxcywh(boxes) - bbox_xyxy_to_cxcywh(targets)[:, :, None]).norm(dim=-1)
        best = ious.where(ious.any(dim=-1, keepdim=True), -distances).argmax(dim=-1)
        occupied = (owners >= 0)[..., None]
        responsible = F.one_hot(best, self.num_boxes) * occupied  # (B, cells, N)

        def loss(errors: Tensor, mask: Tensor) -> Tensor:
            return (errors.square() * mask).sum() / (2 * len(errors))

        errors = code - ops.encode_in_cells(targets, shape)[1][:, :, None]
        return dict(
            loss_xy=self.coord_weight * loss(errors[..., :2], responsible[..., None]),
            loss_wh=self.coord_weight * loss(errors[..., 2:], responsible[..., None]),
            loss_obj=loss(confidence - ious, responsible),
            loss_noobj=self.noobj_weight * loss(confidence, 1 - responsible),
            loss_cls=loss(values - F.one_hot(labels, self.num_classes), occupied),
            unmatched=objects.count_unmatched(owners),
        )

    @torch.no_grad()
    def predict_by_feat(
        self,
        classes: Levels,
        confidences: Levels,
        codes: Levels,
        batch_img_metas: list[dict],
        cfg: OptConfigType = None,
        rescale: bool = False,
    ) -> InstanceList:
        """A score is confidence times class value, and may pass 1. Two negative factors make no detection."""
        shape, values, confidence, code = _by_cell(classes, confidences, codes)
        boxes = ops.decode_from_cells(code, shape).flatten(1, 2) * _input_size(code, batch_img_metas)
        found = Candidates(values.repeat_interleave(self.num_boxes, dim=1), confidence.flatten(1).relu(), boxes)
        return decode_with_nms(found, batch_img_metas, cfg or self.test_cfg, rescale, torch.relu)


@MODELS.register_module()
class ConvYOLOv1Head(YOLOv1Head):
    """YOLOv1's outputs from 3×3 convolutions, so that all cells learn from each object. The map is the grid."""

    def _bias_shape(self) -> tuple[int, int]:
        return 1, 1

    def _build_layers(self, in_channels: int, hidden: Sequence[int], dropout: float) -> tuple[nn.Module, Any]:
        widths = [in_channels, *hidden]
        layers = [
            nn.Sequential(nn.Conv2d(*pair, 3, padding=1), nn.LeakyReLU(0.1), nn.Dropout(dropout))
            for pair in pairwise(widths)
        ]
        return nn.Sequential(*layers), nn.Conv2d(widths[-1], 5 * self.num_boxes + self.num_classes, 1)

    def forward(self, x: Levels) -> tuple[Levels, ...]:
        sizes = [self.num_classes, self.num_boxes, 4 * self.num_boxes]
        classes, confidences, codes = self.predictor(self.hidden(x[-1])).split(sizes, dim=1)
        return [classes], [confidences], [codes.unflatten(1, (self.num_boxes, 4))]


def _by_cell(classes: Levels, confidences: Levels, codes: Levels) -> tuple[Any, Tensor, Tensor, Tensor]:
    """The grid's shape, and the outputs as (B, cells, C), (B, cells, N) and (B, cells, N, 4)."""
    values, confidence, code = (part[0].flatten(-2).movedim(-1, 1).float() for part in (classes, confidences, codes))
    return classes[0].shape[-2:], values, confidence, code


def _input_size(like: Tensor, img_metas: list[dict]) -> Tensor:
    """x, y, x, y of the padded input, which the grid covers."""
    return like.new_tensor(img_metas[0]['batch_input_shape'][::-1]).repeat(2)
