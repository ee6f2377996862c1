"""One picture of all that a keypoint head sees in an image."""

import cv2
import numpy as np
from torch import Tensor

TILE_WIDTH = 320


def draw_heatmap_sheet(rows: list[dict[str, Tensor]]) -> np.ndarray:
    """Tile rows of named (C, H, W) maps into a BGR image. Colours show the best class, from 0 to 1."""
    return np.vstack([np.hstack([_tile(name, scores) for name, scores in row.items()]) for row in rows])


def _tile(name: str, scores: Tensor) -> np.ndarray:
    levels = (255 * scores.amax(dim=0).clamp(0, 1)).byte().cpu().numpy()
    zoom = TILE_WIDTH / max(levels.shape)
    levels = cv2.resize(levels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    tile = np.pad(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), ((22, 2), (2, 2), (0, 0)), constant_values=255)
    return cv2.putText(tile, name, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
