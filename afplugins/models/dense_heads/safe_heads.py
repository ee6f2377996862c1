"""mmdet's keypoint heads, less their crashes on boxes off the image and on maps with fewer than k cells."""

from typing import Any

import torch
from mmdet.models import CenterNetHead, CornerHead
from mmdet.registry import MODELS
from mmdet.structures import SampleList
from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules import Levels
from afplugins.models.task_modules.padded_objects import learnable
from afplugins.models.task_modules.views import cells_to_pixels


class _OnLearnableObjects:
    def loss(self: Any, x: Levels, batch_data_samples: SampleList) -> dict:
        metas = [sample.metainfo for sample in batch_data_samples]
        objects = [learnable(sample.gt_instances, meta) for sample, meta in zip(batch_data_samples, metas)]
        outputs = self(x)
        losses = self.loss_by_feat(*outputs, objects, metas)
        # With no object some branches have no loss, and distributed training would wait for their gradients.
        touched = sum(level.flatten()[0] for maps in outputs for level in maps if level is not None)
        name, loss = next(iter(losses.items()))
        return {**losses, name: sum(loss if isinstance(loss, list) else [loss]) + 0 * touched}


@MODELS.register_module()
class SafeCenterNetHead(_OnLearnableObjects, CenterNetHead):
    def _decode_heatmap(
        self, heatmap: Tensor, sizes: Tensor, offsets: Tensor, img_shape: tuple, k: int = 100, kernel: int = 3
    ) -> tuple[Tensor, Tensor]:
        """The stock result, through our faster search for peaks."""
        if kernel != 3:
            return super()._decode_heatmap(heatmap, sizes, offsets, img_shape, min(k, heatmap[0].numel()), kernel)
        peaks = ops.top_peaks(heatmap, k)
        scores = (
            ops.read_at(heatmap, peaks.x, peaks.y).gather(2, peaks.labels[..., None]) * (peaks.scores > 0)[..., None]
        )
        centers, halves = ops.refine(peaks, offsets), ops.read_at(sizes, peaks.x, peaks.y) / 2
        corners = cells_to_pixels(
            torch.stack([centers - halves, centers + halves], dim=2), heatmap.shape[2:], img_shape
        )
        return torch.cat([corners.flatten(2), scores], dim=-1), peaks.labels


@MODELS.register_module()
class SafeCornerHead(_OnLearnableObjects, CornerHead):
    def _decode_heatmap(self, tl_heat: Tensor, k: int, num_dets: int = 1000, **others: Any) -> tuple[Tensor, ...]:
        k = min(k, tl_heat[0].numel())
        return super()._decode_heatmap(tl_heat, k=k, num_dets=min(num_dets, k * k), **others)
