"""Draw detections. mmdet's visualizer goes through matplotlib, which takes longer than a small model."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.colors import to_hex
from mmengine.structures import InstanceData
from PIL import Image, ImageDraw, ImageFont

from afplugins import ops

FONT = Path(matplotlib.get_data_path(), 'fonts', 'ttf', 'DejaVuSans.ttf')
POINT_COLORS = ('yellow', 'lime', 'cyan', 'magenta')  # top, left, bottom, right
COLORS = [to_hex(color) for color in matplotlib.color_sequences['tab10']]


def draw_detections(image: np.ndarray, found: InstanceData, classes: Sequence[str]) -> np.ndarray:
    """Return a copy of the BGR image with labelled boxes, and any extreme points and octagons."""
    picture = Image.fromarray(image[..., ::-1])
    pen = ImageDraw.Draw(picture)
    line = max(round(max(picture.size) / 400), 1)
    font = ImageFont.truetype(FONT, 6 * line + 4)
    for index in found.scores.argsort().tolist():
        label, (x1, y1, x2, y2) = int(found.labels[index]), found.bboxes[index].tolist()
        color = COLORS[label % len(COLORS)]
        pen.rectangle((x1, y1, x2, y2), outline=color, width=line)
        if 'extreme_points' in found:
            points = found.extreme_points[index]
            pen.polygon(ops.octagons(points).flatten().tolist(), outline='white', width=line)
            for point, side_color in zip(points.tolist(), POINT_COLORS):
                pen.circle(point, 2 * line + 1, fill=side_color, outline='black')
        caption, corner = f'{classes[label]} {found.scores[index]:.2f}', (x1, max(y1 - font.size - 2, 0))
        pen.rectangle(pen.textbbox(corner, caption, font), fill=color)
        pen.text(corner, caption, fill='white', font=font)
    return np.asarray(picture)[..., ::-1]
