"""Draw detections. mmdet's visualizer goes through matplotlib, which takes longer than a small model."""

from collections.abc import Sequence
from functools import lru_cache

import matplotlib
import numpy as np
from matplotlib.colors import to_hex
from mmengine.structures import InstanceData
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from afplugins import ops
from afplugins.deploy.fonts import DEFAULT_FONT, legible

POINT_COLORS = ('yellow', 'lime', 'cyan', 'magenta')  # top, left, bottom, right
COLORS = [to_hex(color) for color in matplotlib.color_sequences['tab10']]

_font = lru_cache(ImageFont.truetype)


def draw_detections(image: np.ndarray, found: InstanceData, classes: Sequence[str]) -> np.ndarray:
    """Return a copy of the BGR image with labelled boxes, and any extreme points and octagons."""
    picture = Image.fromarray(image[..., ::-1])
    pen, line, font = _pen_for(picture)
    # Sorted, because mmdet's CenterNet can predict a negative size.
    boxes = found.bboxes.unflatten(1, (2, 2)).sort(dim=1).values.flatten(1).tolist()
    for index in found.scores.argsort().tolist():
        label, (x1, y1, x2, y2) = int(found.labels[index]), boxes[index]
        color = COLORS[label % len(COLORS)]
        pen.rectangle((x1, y1, x2, y2), outline=color, width=line)
        if 'extreme_points' in found:
            points = found.extreme_points[index]
            pen.polygon(ops.octagons(points).flatten().tolist(), outline='white', width=line)
            for point, side_color in zip(points.tolist(), POINT_COLORS):
                pen.circle(point, 2 * line + 1, fill=side_color, outline='black')
        name, font_file = legible(classes[label])
        font = _font(font_file, font.size)
        caption, corner = f'{name} {found.scores[index]:.2f}', (x1, max(y1 - font.size - 2, 0))
        pen.rectangle(pen.textbbox(corner, caption, font), fill=color)
        pen.text(corner, caption, fill='white', font=font)
    return np.asarray(picture)[..., ::-1]


def draw_windows(image: np.ndarray, windows: Tensor) -> np.ndarray:
    """Return a copy of the BGR image with the (N, 4) windows, each numbered at its centre."""
    picture = Image.fromarray(image[..., ::-1])
    pen, line, font = _pen_for(picture)
    for number, (window, center) in enumerate(zip(windows.tolist(), ops.box_centers(windows).tolist())):
        color = COLORS[number % len(COLORS)]
        pen.rectangle(window, outline=color, width=line)
        pen.text(center, str(number + 1), 'white', font, anchor='mm', stroke_width=line + 1, stroke_fill=color)
    return np.asarray(picture)[..., ::-1]


def _pen_for(picture: Image.Image) -> tuple[ImageDraw.ImageDraw, int, ImageFont.FreeTypeFont]:
    """A pen, with a line width and a font that suit the picture's size."""
    line = max(round(max(picture.size) / 400), 1)
    return ImageDraw.Draw(picture), line, _font(DEFAULT_FONT, 6 * line + 4)
