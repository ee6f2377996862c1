"""3×3 convolution with a quarter of the multiplications: F(4×4, 3×3) of Lavin and Gray 2015, arXiv 1509.09308.

A convolution is a product of polynomials. Evaluated at 6×6 points, that is 36 plain matrix products over the channels.
"""

from collections.abc import Iterator
from math import ceil

import torch
import torch.nn.functional as F
from torch import Tensor

POINTS = (0, 2 / 3, -2 / 3, 3 / 2, -3 / 2)  # and infinity; these round less than the usual whole numbers
TILES_AT_ONCE = 128  # so that their transforms stay in cache


def _evaluation(terms: int) -> Tensor:
    """(36, terms²): from the coefficients of a polynomial in two variables to its values."""
    finite = torch.tensor(POINTS, dtype=torch.float64)[:, None] ** torch.arange(terms)
    one_axis = torch.cat([finite, torch.eye(terms)[-1:]])
    return torch.kron(one_axis, one_axis)


_KERNEL, _INPUT, _OUTPUT = (
    matrix.float().contiguous() for matrix in (_evaluation(3), _evaluation(6).inverse().T, _evaluation(4).T)
)


def winograd_kernel(weight: Tensor) -> Tensor:
    """A float32 (K, C, 3, 3) weight as (36, C, K)."""
    return (_KERNEL.to(weight.device) @ weight.permute(2, 3, 1, 0).reshape(9, -1)).view(36, weight.size(1), -1)


def winograd_bands(image: Tensor, kernel: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Convolve (H, W, C), padded by one. Yield bands of rows with their (rows, W, K) results, while in cache."""
    height, width, channels = image.shape
    across = ceil(width / 4)
    num_bands = ceil(height / 4 / max(TILES_AT_ONCE // across, 1))
    step = 4 * ceil(height / 4 / num_bands)
    for top in range(0, height, step):
        rows = min(step, height - top)
        start, end = top - 1, top + 4 * ceil(rows / 4) + 1
        padding = 0, 0, 1, 4 * across + 1 - width, max(-start, 0), max(end - height, 0)
        band = F.pad(image[max(start, 0) : end], padding)
        tiles = band.unfold(0, 6, 4).unfold(1, 6, 4).movedim(2, -1).reshape(-1, 36, channels)
        products = _each_tile(_INPUT, tiles).transpose(0, 1).bmm(kernel)  # (36, tiles, K)
        cells = _each_tile(_OUTPUT, products.transpose(0, 1)).unflatten(0, (-1, across)).unflatten(2, (4, 4))
        yield slice(top, top + rows), cells.transpose(1, 2).flatten(2, 3).flatten(0, 1)[:rows, :width]


def _each_tile(transform: Tensor, tiles: Tensor) -> Tensor:
    """Small products that fit the first-level cache are faster than one wide one."""
    return transform.to(tiles.device).expand(len(tiles), -1, -1).bmm(tiles)
