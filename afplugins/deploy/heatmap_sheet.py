"""One picture of all that a keypoint head sees in an image."""

from typing import Any

import cv2
import numpy as np
from torch import Tensor, nn

TILE_WIDTH = 320


def draw_heatmap_sheet(rows: list[dict[str, Tensor]]) -> np.ndarray:
    """Tile rows of named (C, H, W) maps into a BGR image. Colours show the best class, from 0 to 1."""
    return np.vstack([_side_by_side([_tile(name, scores) for name, scores in row.items()]) for row in rows])


def _side_by_side(tiles: list[np.ndarray]) -> np.ndarray:
    height = max(map(len, tiles))
    return np.hstack([np.pad(tile, ((0, height - len(tile)), (0, 0), (0, 0)), constant_values=255) for tile in tiles])


def _tile(name: str, scores: Tensor) -> np.ndarray:
    levels = (255 * scores.amax(dim=0).clamp(0, 1)).byte().cpu().numpy()
    size = [max(round(side * TILE_WIDTH / max(levels.shape)), 1) for side in levels.shape[::-1]]
    levels = cv2.resize(levels, size, interpolation=cv2.INTER_NEAREST)
    tile = np.pad(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), ((22, 2), (2, 2), (0, 0)), constant_values=255)
    return cv2.putText(tile, name, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)


class HeatmapRecorder:
    """Draws what a keypoint head first sees after each ``take``."""

    def __init__(self, model: nn.Module) -> None:
        head = getattr(model, 'bbox_head', None)
        if head is None or not hasattr(head, 'maps_to_show'):
            raise ValueError('This model has no heatmaps to draw; the keypoint detectors of afplugins have.')
        self.sheet: np.ndarray | None = None
        head.register_forward_hook(self._draw)

    def _draw(self, head: Any, inputs: tuple, outputs: tuple) -> None:
        if self.sheet is None:  # Saccade calls its head again for the crops
            self.sheet = draw_heatmap_sheet(head.maps_to_show(*outputs))

    def take(self) -> np.ndarray | None:
        sheet, self.sheet = self.sheet, None
        return sheet
