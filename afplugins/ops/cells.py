"""YOLOv1's boxes (Redmon et al. 2016, arXiv 1506.02640).

A box's code is its centre's offset in its cell, from 0 to 1, and the square roots of its sides as
fractions of the image. Here xyxy boxes are in fractions of the image too, and ``shape`` is rows, columns.
"""

import torch
from torch import Tensor

from afplugins.ops.regions import box_centers


def encode_in_cells(boxes: Tensor, shape: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """(..., 4) boxes as the row-major index of the cell that holds each centre, -1 if none does, and (..., 4) codes."""
    counts = boxes.new_tensor(shape[::-1])
    position = box_centers(boxes) * counts
    cell = position.floor()
    on_grid = ((cell >= 0) & (cell < counts)).all(dim=-1)
    codes = torch.cat([position - cell, (boxes[..., 2:] - boxes[..., :2]).clamp(min=0).sqrt()], dim=-1)
    return (cell[..., 1] * shape[1] + cell[..., 0]).long().where(on_grid, -1), codes


def decode_from_cells(codes: Tensor, shape: tuple[int, int]) -> Tensor:
    """(B, cells, N, 4) codes as boxes."""
    index = torch.arange(codes.size(1), device=codes.device)
    cell = torch.stack([index % shape[1], index // shape[1]], dim=-1)[:, None]
    centers, halves = (cell + codes[..., :2]) / codes.new_tensor(shape[::-1]), codes[..., 2:].square() / 2
    return torch.cat([centers - halves, centers + halves], dim=-1)


def one_object_a_cell(cells: Tensor, num_cells: int) -> Tensor:
    """(B, G) cells, -1 for none, give (B, cells) objects, -1 for none. Chance decides a contested cell."""
    order = torch.rand(cells.shape, device=cells.device).argsort(dim=1)
    turns = torch.arange(cells.size(1), device=cells.device).expand_as(cells)
    # Objects without a cell land in a spare first column, and empty cells read a spare last one.
    first = cells.new_full((len(cells), num_cells + 1), cells.size(1))
    first = first.scatter_reduce_(1, cells.gather(1, order) + 1, turns, 'amin')[:, 1:]
    return torch.cat([order, cells.new_full((len(cells), 1), -1)], dim=1).gather(1, first)
