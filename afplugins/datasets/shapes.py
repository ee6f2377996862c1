"""Synthetic scenes of overlapping shapes, for the demo and for trying things without a data set."""

import json
from pathlib import Path

import cv2
import mmcv
import numpy as np

# Vertices of each class's regular polygon; 32 pass for an ellipse.
SHAPES = {'triangle': 3, 'rectangle': 4, 'ellipse': 32}


def draw_scene(rng: np.random.Generator, width: int, height: int) -> tuple[np.ndarray, list[dict]]:
    """Return an image and its COCO annotations. Outlines are whole, also where they are covered."""
    image = cv2.resize(rng.integers(60, 200, (4, 4, 3), dtype=np.uint8), (width, height))
    annotations = []
    # Largest first, so that no shape is buried.
    for radius in np.sort(rng.uniform(0.07, 0.22, rng.integers(3, 9)))[::-1] * min(width, height):
        category = int(rng.integers(len(SHAPES)))
        corners = list(SHAPES.values())[category]
        angles = 2 * np.pi * (np.arange(corners) + 0.5) / corners + np.pi / 2
        center = rng.uniform(radius, (width - radius - 1, height - radius - 1))
        outline = np.stack([np.cos(angles), np.sin(angles)], axis=1) * radius * rng.uniform(0.7, 1, 2)
        outline = (center + outline).round().astype(np.int32)
        cv2.fillPoly(image, [outline], rng.integers(0, 256, 3).tolist(), cv2.LINE_AA)
        cv2.polylines(image, [outline], True, (20, 20, 20), 1, cv2.LINE_AA)
        annotations.append(
            dict(
                category_id=category + 1,
                bbox=[*outline.min(axis=0).tolist(), *np.ptp(outline, axis=0).tolist()],
                segmentation=[outline.ravel().tolist()],
                area=cv2.contourArea(outline),
                iscrowd=0,
            )
        )
    return image, annotations


def write_shapes(
    root: Path, num_train: int = 320, num_val: int = 48, size: tuple[int, int] = (416, 256), seed: int = 0
) -> None:
    """Write a data folder of images that are ``size`` (width, height)."""
    rng = np.random.default_rng(seed)
    categories = [dict(id=number, name=name) for number, name in enumerate(SHAPES, start=1)]
    (root / 'annotations').mkdir(parents=True)
    for split, count in dict(train=num_train, val=num_val).items():
        images: list[dict] = []
        annotations: list[dict] = []
        for number in range(1, count + 1):
            image, objects = draw_scene(rng, *size)
            images.append(dict(id=number, file_name=f'{number:04}.jpg', width=size[0], height=size[1]))
            mmcv.imwrite(image, str(root / split / images[-1]['file_name']))
            annotations += [
                dict(entry, id=id_, image_id=number) for id_, entry in enumerate(objects, len(annotations) + 1)
            ]
        info = dict(description='Synthetic scenes of overlapping shapes')
        content = dict(info=info, images=images, annotations=annotations, categories=categories)
        (root / 'annotations' / f'{split}.json').write_text(json.dumps(content))
