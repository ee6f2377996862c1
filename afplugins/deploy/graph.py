"""An NMS-free detector as one module, from image bytes to boxes."""

import math
from fractions import Fraction
from typing import NamedTuple

import torch
import torch.nn.functional as F
from mmdet.models import BaseDetector, DetDataPreprocessor
from mmdet.utils import get_test_pipeline_cfg
from torch import Tensor, nn
from torch.onnx.operators import shape_as_tensor

from afplugins.models import Detections, NmsFreeMixin, best_detections


class Framing(NamedTuple):
    """What a test pipeline does to an image. Sizes are height, width."""

    scale: tuple[int, int] | None = None
    keep_ratio: bool = True
    max_zoom: float = math.inf
    pad_size: tuple[int, ...] = (0, 0)
    pad_to_square: bool = False
    pad_divisor: int = 1
    pad_value: float | tuple[float, ...] = 0  # BGR

    @classmethod
    def of(cls, pipeline: list[dict]) -> 'Framing':
        framing = cls()
        for step in pipeline:
            kind = str(step['type']).removeprefix('mmdet.')
            options = {name: value for name, value in step.items() if name not in ('type', '_scope_')}
            if options.get('backend') == 'cv2':  # Pillow smooths an image as it shrinks it, and the graph does not
                del options['backend']
            if kind == 'ResizeToFit' and framing == cls():
                framing = cls((step['long_side'],) * 2, max_zoom=step.get('max_zoom', math.inf))
            elif kind in ('Resize', 'SafeResize') and framing == cls() and {'scale'} == options.keys() - {'keep_ratio'}:
                scale = (step['scale'],) * 2 if isinstance(step['scale'], int) else tuple(step['scale'])
                framing = cls(scale[::-1], step.get('keep_ratio', False))
            elif kind == 'Pad' and step.get('padding_mode', 'constant') == 'constant':
                value = step.get('pad_val', 0)
                framing = framing._replace(
                    pad_size=tuple(step.get('size') or (0, 0))[::-1],
                    pad_to_square=step.get('pad_to_square', False),
                    pad_divisor=step.get('size_divisor') or 1,
                    pad_value=value.get('img', 0) if isinstance(value, dict) else value,
                )
            elif kind not in ('LoadImageFromFile', 'LoadImageFromNDArray', 'LoadAnnotations', 'PackDetInputs'):
                raise ValueError(f'The graph can resize once and then pad; it cannot do the test pipeline step {step}.')
        return framing

    def resized(self, size: Tensor) -> Tensor:
        if self.scale is None:
            return size
        if not self.keep_ratio:
            return torch.tensor(self.scale)
        # In whole numbers, which no runtime turns to bfloat16.
        zooms: list = [(max(self.scale), size.max()), (min(self.scale), size.min())]
        if self.max_zoom < math.inf:
            zooms.append(Fraction(self.max_zoom).limit_denominator(1000).as_integer_ratio())
        options = [(2 * size * above + below).div(2 * below, rounding_mode='trunc') for above, below in zooms]
        return torch.stack(options).amin(dim=0).clamp(min=1)

    def padded(self, size: Tensor) -> Tensor:
        size = size.max().expand(2) if self.pad_to_square else size.maximum(torch.tensor(self.pad_size))
        return _round_up(size, self.pad_divisor)


class ImageToBoxes(nn.Module):
    """Resize, normalise, pad, run the network and keep the best boxes, as the model's config does.

    It takes (B, H, W, 3) RGB bytes and returns ``Detections`` in those pixels. No shape depends on
    the images' content and no value is read back from the device.
    """

    def __init__(self, model: BaseDetector) -> None:
        super().__init__()
        head = getattr(model, 'bbox_head', None)
        if not isinstance(head, NmsFreeMixin):
            raise ValueError(
                f'{type(model).__name__} with {type(head or model).__name__} needs NMS or keypoint grouping, and only '
                'NMS-free models make one graph. `afplugins retrofit` makes a trained dense detector NMS-free.'
            )
        self.test_cfg = head.test_cfg or {}
        if self.test_cfg.get('with_nms') or self.test_cfg.get('max_per_img', 1) < 1:
            raise ValueError('One graph needs a test_cfg without with_nms, and a max_per_img of at least 1.')
        if type(model.data_preprocessor) is not DetDataPreprocessor:
            raise ValueError(f'The graph cannot do the work of {type(model.data_preprocessor).__name__}.')
        self.model = model
        self.framing = Framing.of(get_test_pipeline_cfg(model.cfg))
        fill = torch.tensor(self.framing.pad_value, dtype=torch.float32).expand(3).flip(0)
        self.fill = nn.Buffer(fill.view(3, 1, 1).to(next(model.parameters()).device))

    def forward(self, images: Tensor) -> Detections:
        original = shape_as_tensor(images)[1:3]  # on the host, and a part of the graph when traced
        resized = self.framing.resized(original)
        x = F.interpolate(images.permute(0, 3, 1, 2).float(), (resized[0], resized[1]), mode='bilinear')  # type: ignore[arg-type]
        padded = self.framing.padded(resized)
        x = _pad(x - self.fill, padded - resized) + self.fill if self.framing.pad_value else _pad(x, padded - resized)

        preprocessor = self.model.data_preprocessor
        x = x if preprocessor._channel_conversion else x.flip(1)  # mmdet loads BGR
        x = (x - preprocessor.mean) / preprocessor.std if preprocessor._enable_normalize else x
        x = _pad(x, _round_up(padded, preprocessor.pad_size_divisor) - padded, preprocessor.pad_value)

        found = self.model.bbox_head.find(self.model.extract_feat(x))
        zero = self.fill.new_zeros(())
        before, after = (torch.stack([zero + size[1], zero + size[0]] * 2) for size in (original, resized))
        return best_detections(found, after, after / before, self.test_cfg)


def _round_up(size: Tensor, divisor: int) -> Tensor:
    return (size + divisor - 1).div(divisor, rounding_mode='trunc') * divisor


def _pad(x: Tensor, extra: Tensor, value: float = 0) -> Tensor:
    return F.pad(x, (0, extra[1], 0, extra[0]), value=value)  # type: ignore[arg-type]
