"""A user's labelled folder: annotations/{train,val}.json, with the images in train/ and val/."""

import io
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

from afplugins.datasets.coco_index import CocoIndex
from afplugins.datasets.extreme_points import has_outline


class Split(NamedTuple):
    num_images: int
    num_objects: int
    num_box_only: int  # objects with neither an outline nor extreme points
    classes: tuple[str, ...]

    @classmethod
    def read(cls, root: Path, name: str) -> 'Split':
        file = root / 'annotations' / f'{name}.json'
        if not file.is_file():
            raise FileNotFoundError(
                f'{file} is missing. The folder must hold annotations/train.json and annotations/val.json '
                "in COCO's format, and the images in train/ and val/."
            )
        with redirect_stdout(io.StringIO()):  # pycocotools narrates
            index = CocoIndex(file)
        if not index.anns:
            raise ValueError(f'{file} has no objects.')
        missing = [path for image in index.imgs.values() if not (path := root / name / image['file_name']).is_file()]
        if missing:
            raise FileNotFoundError(f'{len(missing)} of the images in {file} are missing, the first {missing[0]}')
        box_only = sum(
            not (entry['iscrowd'] or entry.get('extreme_points') or has_outline(entry.get('segmentation')))
            for entry in index.anns.values()
        )
        return cls(len(index.imgs), len(index.anns), box_only, tuple(index.ids_by_name))


class DataFolder(NamedTuple):
    root: Path
    train: Split
    val: Split

    @classmethod
    def read(cls, root: Path) -> 'DataFolder':
        root = root.resolve()
        train, val = Split.read(root, 'train'), Split.read(root, 'val')
        if unshared := set(train.classes) ^ set(val.classes):
            raise ValueError(f'train.json and val.json must list the same categories; only one has {sorted(unshared)}.')
        return cls(root, train, val)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.train.classes

    def describe(self) -> str:
        splits = dict(train=self.train, val=self.val)
        lines = [f'{name}: {split.num_images} images, {split.num_objects} objects' for name, split in splits.items()]
        return '\n'.join([*lines, f'classes: {", ".join(self.classes)}'])
