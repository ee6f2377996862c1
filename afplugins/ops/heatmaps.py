"""Heatmap targets for keypoint detectors."""

import torch
from torch import Tensor


def legacy_gaussian_radius(sizes: Tensor, min_overlap: float = 0.7) -> Tensor:
    """The radius, in whole cells, with which ExtremeNet and Triplet train boxes of (..., 2) sizes in cells.

    Its quadratic is mis-solved, so it is over three times mmdet's ``gaussian_radius``. The
    published results depend on it.
    """
    width, height = sizes.ceil().double().unbind(dim=-1)
    linear = min_overlap * (width + height)
    return ((linear**2 + 4 * min_overlap * (1 - min_overlap) * width * height).sqrt() - linear).long()


def exact_gaussian_radius(sizes: Tensor, min_overlap: float) -> Tensor:
    """mmdet's ``gaussian_radius`` for (..., 2) sizes, in whole cells: corners this far off keep ``min_overlap``."""
    width, height = sizes.ceil().double().unbind(dim=-1)
    span, slack = width + height, 4 * (1 - min_overlap) * width * height
    shifted = (span - (span**2 - slack / (1 + min_overlap)).sqrt()) / 2
    shrunk = (span - (span**2 - slack).sqrt()) / 4
    grown = ((span**2 + slack / min_overlap).sqrt() - span) / 4
    return (shifted.minimum(shrunk).minimum(grown) + 1e-9).long()  # a whole radius may be computed just short


def gaussian_heatmaps(
    cells: Tensor, radii: Tensor, labels: Tensor, valid: Tensor, shape: tuple[int, ...], sigmas: float = 6
) -> Tensor:
    """Draw (B, C, H, W) targets: for each valid object a Gaussian of peak 1, merged by maximum.

    ``cells`` is (B, G, 2) as x, y; ``radii``, ``labels`` and ``valid`` are (B, G). A Gaussian has
    σ = (2r + 1) / ``sigmas`` and ends r cells from its peak.
    """
    batch, classes, height, width = shape
    radii = radii[..., None]

    def profile(length: int, peak: Tensor) -> Tensor:  # (B, G, length)
        distance = torch.arange(length, device=cells.device) - peak[..., None]
        return torch.exp(-((sigmas * distance / (2 * radii + 1)) ** 2) / 2) * (
            (distance.abs() <= radii) & valid[..., None]
        )

    bumps = (profile(height, cells[..., 1])[..., None] * profile(width, cells[..., 0])[..., None, :]).flatten(2)
    channels = labels + classes * torch.arange(batch, device=cells.device)[:, None]
    bumps = bumps.flatten(0, 1)  # (B * G, H * W)
    heatmaps = bumps.new_zeros(batch * classes, height * width)
    return heatmaps.scatter_reduce_(0, channels.view(-1, 1).expand_as(bumps), bumps, 'amax').view(shape)
