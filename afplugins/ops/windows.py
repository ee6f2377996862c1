"""Zoomed square views of an image. A location is a row of y, x and zoom."""

from typing import NamedTuple

import torch
from torch import Tensor


class Windows(NamedTuple):
    """N views, each a square of image pixels that fills a canvas."""

    centers: Tensor  # (N, 2) whole y and x, which land on the canvas's middle pixel
    sides: Tensor  # (N, 1) whole image pixels
    zooms: Tensor  # (N, 1)
    canvas: int

    @classmethod
    def at(cls, locations: Tensor, canvas: int = 255) -> 'Windows':
        zooms = locations[:, 2:3]
        return cls(locations[:, :2].long(), (torch.full_like(zooms, canvas) / zooms).long().clamp(min=1), zooms, canvas)

    @property
    def origins(self) -> Tensor:
        return self.centers - self.sides // 2

    @property
    def boxes(self) -> Tensor:
        return torch.cat([self.origins.flip(1), self.origins.flip(1) + self.sides], dim=1)

    def to_image(self, points: Tensor, nominal: bool = False) -> Tensor:
        """Map (N, K, 2) x and y from canvas to image pixels.

        With ``nominal``, by the zoom that was asked for, as the authors do. That is up to a pixel
        off, because a window's side is rounded.
        """
        if nominal:
            return points / self.zooms[:, None] + self.origins.flip(1)[:, None]
        return (points - self.canvas // 2) * (self.sides[:, None] / self.canvas) + self.centers.flip(1)[:, None]

    def cut(self, image: Tensor) -> Tensor:
        """Resize each view of a (C, H, W) image bilinearly into (N, C, canvas, canvas) float32, zero beyond it.

        Only the sampled pixels are read, so the memory does not depend on the image's size.
        """
        top, bottom, top_weight, bottom_weight = (part[:, :, None] for part in self._taps(0, image.size(1)))
        left, right, left_weight, right_weight = (part[:, None] for part in self._taps(1, image.size(2)))
        pixels = image.flatten(1)

        def read(rows: Tensor, columns: Tensor) -> Tensor:  # (C, N, canvas, canvas)
            index = rows * image.size(2) + columns
            return pixels.gather(1, index.view(1, -1).expand(len(pixels), -1)).view(len(pixels), *index.shape).float()

        upper, lower = (
            read(rows, left).mul_(left_weight).addcmul_(read(rows, right), right_weight) for rows in (top, bottom)
        )
        return upper.mul_(top_weight).addcmul_(lower, bottom_weight).transpose(0, 1)

    def _taps(self, axis: int, length: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """For each canvas position along an axis, the two image positions to blend and their weights."""
        center, middle = self.centers[:, axis, None], self.canvas // 2
        start, end = (center - self.sides // 2).clamp(min=0), (center + self.sides // 2).clamp(max=length)
        before = ((center - start) * self.canvas).div(self.sides, rounding_mode='trunc')
        size = before + ((end - center) * self.canvas).div(self.sides, rounding_mode='trunc')
        position = torch.arange(self.canvas, device=center.device) - (middle - before)  # within the resized part
        covered = (position >= 0) & (position < size)
        source = ((position + 0.5) * ((end - start) / size.clamp(min=1)) - 0.5).clamp(min=0)
        low = start + source.long()
        high, share = (low + 1).minimum(end - 1), source.frac()
        return low.clamp(0, length - 1), high.clamp(0, length - 1), (1 - share) * covered, share * covered
