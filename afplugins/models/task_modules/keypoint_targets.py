from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

from afplugins import ops
from afplugins.models.task_modules.padded_objects import PaddedObjects


class KeypointTargets(NamedTuple):
    """The targets of N kinds of keypoint."""

    heatmaps: list[Tensor]  # N of (B, C, H, W)
    cells: Tensor  # (B, G, N, 2) as x, y
    offsets: Tensor  # (B, G, N, 2)
    valid: Tensor  # (B, G); false for padding, and for objects with no area in the image
    skipped: Tensor  # the number of the latter

    @classmethod
    def build(
        cls,
        objects: PaddedObjects,
        points: Tensor,
        input_shape: Sequence[int],
        shape: tuple[int, ...],
        radius_of: Callable[[Tensor], Tensor],
        sigmas: Sequence[float],
    ) -> 'KeypointTargets':
        """``points`` is (B, G, N, 2) in pixels of ``input_shape``, and ``shape`` a heatmap's (B, C, H, W).

        ``radius_of`` turns box sizes in cells into radii. A kind's window is ``sigmas`` deviations wide.
        """
        map_size = points.new_tensor(shape[:1:-1])  # (W, H)
        ratio = map_size / points.new_tensor(input_shape[::-1])
        points, corners = (
            (pixels * ratio).clamp(min=0).minimum(map_size) for pixels in (points, objects.boxes.unflatten(-1, (2, 2)))
        )
        sizes = (corners[..., 1, :] - corners[..., 0, :]).clamp(min=0)
        valid, radii = objects.valid & (sizes > 0).all(dim=-1), radius_of(sizes)
        cells = points.minimum(map_size - 1).long()
        heatmaps = [
            ops.gaussian_heatmaps(kind, radii, objects.labels, valid, shape, width)
            for kind, width in zip(cells.unbind(dim=2), sigmas)
        ]
        return cls(heatmaps, cells, points - cells, valid, (objects.valid & ~valid).sum().float())

    def read(self, maps: Tensor, kind: int) -> Tensor:
        """The (B, G, C) values of (B, C, H, W) maps at each object's keypoint of one kind."""
        return ops.read_at(maps, *self.cells[:, :, kind].unbind(dim=-1))
