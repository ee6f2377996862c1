"""Bring COCO annotations, as tools write them, into the form that pycocotools and mmdet assume."""

import json
from pathlib import Path
from typing import Any

import numpy as np


def read_coco(file: str | Path) -> dict:
    if (suffix := Path(file).suffix.lower()) in ('.xml', '.txt', '.yaml', '.yml', '.names') or Path(file).is_dir():
        kind = {'': 'a folder', '.xml': 'Pascal VOC'}.get(suffix, 'YOLO')
        raise ValueError(f'{file} is {kind}, not COCO JSON. `afplugins new MODEL FOLDER` writes a config for it.')
    try:
        return normalize(json.loads(Path(file).read_bytes()))
    except (ValueError, TypeError, AttributeError) as error:
        raise ValueError(f'{file} is not a valid COCO annotation file: {error}') from error
    except KeyError as error:
        raise ValueError(f'{file} is not a valid COCO annotation file: {error} is missing') from error


def normalize(content: dict) -> dict:
    """In place: whole-number ids, forward slashes, boxes with positive sides, ``area`` and ``iscrowd``."""
    for image in content['images']:
        image['file_name'] = image['file_name'].replace('\\', '/')
        image.update({side: int(float(image.get(side) or 0)) for side in ('width', 'height')})  # 0 if unknown
    for category in content['categories']:
        category['name'] = str(category['name'])
    known = dict(
        image_id=_renumber(content['images'], 'file_name'), category_id=_renumber(content['categories'], 'name')
    )
    if len(known['image_id']) < len(content['images']):
        raise ValueError('an image is listed twice')

    content['annotations'] = content.get('annotations') or []
    for number, annotation in enumerate(content['annotations'], start=1):
        for key, ids in known.items():
            if _text(annotation[key]) not in ids:
                raise ValueError(f'annotation number {number} has the unlisted {key} {annotation[key]!r}')
            annotation[key] = ids[_text(annotation[key])]
        normalize_object(annotation)

    # Roboflow may give its placeholder the name of a real class.
    used = {annotation['category_id'] for annotation in content['annotations']}
    by_name: dict[str, dict] = {}
    for category in content['categories']:
        first = by_name.setdefault(category['name'], category)
        if first['id'] != category['id'] and category['id'] in used:
            if first['id'] in used:
                raise ValueError(f'two categories have the same name, {category["name"]!r}')
            by_name[category['name']] = category
    return dict(content, categories=list(by_name.values()))


def normalize_object(annotation: dict) -> dict:
    outline = annotation.get('segmentation')
    if isinstance(outline, list) and outline and not isinstance(outline[0], list):  # one polygon, not in a list
        outline = annotation['segmentation'] = [outline]
    if not annotation.get('bbox') and isinstance(outline, list) and outline:
        points = np.concatenate(outline).reshape(-1, 2)
        annotation['bbox'] = [*points.min(axis=0), *np.ptp(points, axis=0)]
    x, y, width, height = map(float, annotation['bbox'])
    annotation['bbox'] = [min(x, x + width), min(y, y + height), abs(width), abs(height)]  # if dragged backwards
    annotation['area'] = abs(float(annotation.get('area') or width * height))
    annotation['iscrowd'] = int(annotation.get('iscrowd') or 0)
    return annotation


def _text(id_: Any) -> str:
    """Some tools write an id as 7 in one place, and as 7.0 or '7' in another."""
    return str(int(id_) if isinstance(id_, float) and id_.is_integer() else id_)


def _renumber(entries: list[dict], name_key: str) -> dict[str, int]:
    """Return each id's number: itself if all are integers that a double holds, as the evaluator needs.

    An entry without an id goes by its name.
    """
    names: dict[str, str] = {}
    for entry in entries:
        entry['id'] = _text(entry[name_key] if entry.get('id') is None else entry['id'])
        if names.setdefault(entry['id'], entry[name_key]) != entry[name_key]:
            raise ValueError(f'{names[entry["id"]]!r} and {entry[name_key]!r} share the id {entry["id"]}')
    are_numbers = all(id_.isdecimal() and len(id_) < 16 and str(int(id_)) == id_ for id_ in names)
    numbers = {id_: int(id_) if are_numbers else number for number, id_ in enumerate(names, start=1)}
    for entry in entries:
        entry['id'] = numbers[entry['id']]
    return numbers
