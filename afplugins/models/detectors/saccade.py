from collections.abc import Sequence
from itertools import accumulate
from typing import Any, Literal

import torch
from mmdet.models.detectors import SingleStageDetector
from mmdet.registry import MODELS
from mmdet.structures import SampleList
from mmengine.structures import InstanceData
from torch import Tensor

from afplugins import ops
from afplugins.models.dense_heads.corner_pair_head import pairs_to_instances
from afplugins.models.task_modules.views import View, cells_to_pixels, to_image
from afplugins.options import one_of

CANVAS = 255
FIRST_SIDES = (192, 255)  # of the whole image in the two downsized views


@MODELS.register_module()
class CornerNetSaccade(SingleStageDetector):
    """Glance at a downsized image, then zoom in where something may be (Law et al. 2019, arXiv 1904.08900).

    Results also carry ``visited``: the (N, 4) windows that were zoomed into, best first.

    Args:
        k_max: The most windows an image gets; it trades time for accuracy.
        crop_batch_size: The most views in one pass of the network, of any images.
        attention_threshold: The attention that makes a location.
        glance_thresholds: The score at which a box of the glance joins the results, and that at
            which it makes a location too.
        protocol: With 'authors', locations in one row or column suppress each other, the glance's
            boxes are revisited worst first, boxes are mapped back by the nominal zoom, and they
            are not clipped to the image.
    """

    def __init__(
        self,
        *args: Any,
        k_max: int = 30,
        crop_batch_size: int = 8,
        attention_threshold: float = 0.3,
        glance_thresholds: tuple[float, float] = (0.3, 0.5),
        protocol: Literal['default', 'authors'] = 'default',
        **stock_arguments: Any,
    ) -> None:
        super().__init__(*args, **stock_arguments)
        if k_max < 0 or crop_batch_size < 1:
            raise ValueError('k_max must be at least 0 and crop_batch_size at least 1.')
        self.k_max = k_max
        self.crop_batch_size = crop_batch_size
        self.attention_threshold = attention_threshold
        self.glance_thresholds = glance_thresholds
        self.as_authors = one_of('protocol', protocol, ('default', 'authors')) == 'authors'

    def test_step(self, data: dict) -> SampleList:
        """Only the views are normalised, so a large photograph stays in bytes."""
        data = self.data_preprocessor.cast_data(data)
        return self.detect(list(data['inputs']), data['data_samples'], rescale=True)

    val_step = test_step

    def predict(self, batch_inputs: Tensor, batch_data_samples: SampleList, rescale: bool = True) -> SampleList:
        """For a batch that was already normalised and padded."""
        preprocessor = self.data_preprocessor
        images = batch_inputs * preprocessor.std + preprocessor.mean if preprocessor._enable_normalize else batch_inputs
        images = images.flip(1) if preprocessor._channel_conversion else images
        shapes = (sample.img_shape for sample in batch_data_samples)
        return self.detect([image[:, :h, :w] for image, (h, w, *_) in zip(images, shapes)], batch_data_samples, rescale)

    @torch.no_grad()
    def detect(self, images: Sequence[Tensor], samples: SampleList, rescale: bool) -> SampleList:
        """``images`` are (3, H, W), as the pipeline gives them."""
        images = [image.contiguous() for image in images]
        glances = [self.first_locations(image) for image in images]
        first_rows, attention = self.look(images, glances, with_attention=True)
        first_rows = [rows[rows[:, 4] > self.glance_thresholds[0]] for rows in first_rows]
        locations = list(map(self.next_locations, images, glances, first_rows, attention))
        crop_rows, _ = self.look(images, locations, with_attention=False)

        for sample, visited, *parts in zip(samples, locations, first_rows, crop_rows):
            rows, meta = torch.cat(parts), sample.metainfo
            corners = to_image(rows[:, :4].unflatten(1, (2, 2)), meta, rescale, clip=not self.as_authors)
            sample.pred_instances = self.bbox_head.merge([View(pairs_to_instances(corners, rows), meta)])
            windows = ops.Windows.at(visited, CANVAS).boxes.float().unflatten(1, (2, 2))
            sample.visited = InstanceData(bboxes=to_image(windows, meta, rescale, clip=False).flatten(1))
        return samples

    def first_locations(self, image: Tensor) -> Tensor:
        height, width = image.shape[1:]
        rows = [[height // 2, width // 2, side / max(height, width)] for side in FIRST_SIDES]
        return torch.tensor(rows, device=image.device)

    def glances(self, image: Tensor) -> Tensor:
        """The two downsized views."""
        return ops.Windows.at(self.first_locations(image), CANVAS).cut(image.contiguous())

    def next_locations(self, image: Tensor, glances: Tensor, rows: Tensor, attention: Sequence[Tensor]) -> Tensor:
        windows = ops.Windows.at(glances, CANVAS)
        attended = ops.attention_locations(attention, windows, image.shape[1:], self.attention_threshold)
        rows = rows[rows[:, 4] > self.glance_thresholds[1]]
        boxed = ops.box_locations(rows[:, :4])
        if not self.as_authors:  # who give all the score 1, so that the worst come first
            boxed[:, 3] += rows[:, 4]
        return ops.suppress_locations(torch.cat([attended, boxed]), self.k_max, either_axis=self.as_authors)

    def look(
        self, images: Sequence[Tensor], locations: Sequence[Tensor], with_attention: bool
    ) -> tuple[list[Tensor], list[tuple[Tensor, ...]]]:
        """Run each image's views. Return its corner rows in image pixels and its three attention maps."""
        counts = [len(views) for views in locations]
        if sum(counts) == 0:
            return [views.new_zeros(0, 8) for views in locations], []
        outputs = []
        for start in range(0, sum(counts), self.crop_batch_size):
            crops = []
            for image, views, first in zip(images, locations, accumulate(counts, initial=0)):
                if len(share := views[max(start - first, 0) : max(start + self.crop_batch_size - first, 0)]):
                    crops.append(ops.Windows.at(share, CANVAS).cut(image))
            outputs.append(self.run_views(torch.cat(crops), with_attention))
        rows, *attention = (torch.cat(parts) for parts in zip(*outputs))  # (V, D, 8) and three (V, 1, H, W)

        windows = ops.Windows.at(torch.cat(list(locations)), CANVAS)
        corners = windows.to_image(rows[..., :4].reshape(len(rows), -1, 2), nominal=self.as_authors)
        rows = torch.cat([corners.view(len(rows), -1, 4), rows[..., 4:]], dim=-1)
        return [part.flatten(0, 1) for part in rows.split(counts)], list(
            zip(*(maps.split(counts) for maps in attention))
        )

    def run_views(self, crops: Tensor, with_attention: bool) -> list[Tensor]:
        """The corner rows in canvas pixels, then any attention probabilities."""
        inputs = self.data_preprocessor(dict(inputs=crops), False)['inputs']
        outputs = self.bbox_head(self.extract_feat(inputs), last_only=True, with_attention=with_attention)
        rows = self.bbox_head.pairs(outputs)
        corners = cells_to_pixels(rows[..., :4].unflatten(-1, (2, 2)), outputs[0][-1][0].shape[2:], inputs.shape[2:])
        attention = [logits.float().sigmoid() for stack in outputs[3] for logits in stack]
        return [torch.cat([corners.flatten(2), rows[..., 4:]], dim=-1), *attention]
