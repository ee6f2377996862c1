"""A user's labelled folder, in any of the layouts that tools export."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from afplugins.datasets.coco_index import CocoIndex
from afplugins.datasets.extreme_points import has_outline
from afplugins.datasets.images import size_of
from afplugins.datasets.layouts import READERS, Listing, Picture
from afplugins.datasets.splitting import split_pictures

CROWDS = 'are neither scored nor, without CrowdsAsObjects in the pipeline, learnt'


class DataFolder(NamedTuple):
    root: Path
    layout: str
    classes: tuple[str, ...]
    splits: dict[str, list[Picture]]  # 'train', 'val', and 'test' if the folder has one
    val_is_drawn: bool
    left_out: list[str]  # which labelled images, and why

    @staticmethod
    def read(root: Path) -> 'DataFolder':
        if not root.is_dir():
            raise FileNotFoundError(f'The data folder {root} is missing.')
        return _read(_Snapshot(root.resolve()))

    def coco(self, split: str) -> CocoIndex:
        if split not in self.splits:
            raise ValueError(f'{self.root} has no split {split!r}, only {list(self.splits)}.')
        ids = {name: id_ for id_, name in enumerate(self.classes, start=1)}
        pictures = list(enumerate(self.splits[split], start=1))
        content = dict(
            categories=[dict(id=id_, name=name) for name, id_ in ids.items()],
            images=[
                dict(id=id_, file_name=str(picture.path), width=picture.size[0], height=picture.size[1])
                for id_, picture in pictures
            ],
            annotations=[
                dict(entry, image_id=id_, category_id=ids[entry['name']])
                for id_, picture in pictures
                for entry in picture.objects
            ],
        )
        index = CocoIndex(self.root, content)
        index.dropped += self.left_out if split == 'train' else []
        return index

    def objects(self, split: str) -> list[dict]:
        return [entry for picture in self.splits[split] for entry in picture.objects]

    def count_box_only(self) -> int:
        """The training objects with neither an outline nor extreme points."""
        return sum(
            not (entry['iscrowd'] or entry.get('extreme_points') or has_outline(entry.get('segmentation')))
            for entry in self.objects('train')
        )

    def describe(self) -> str:
        counts = Counter(entry['name'] for split in self.splits for entry in self.objects(split))
        lines = [f'{self.layout}: {sum(map(len, self.splits.values()))} images, {counts.total()} objects']
        for split, pictures in self.splits.items():
            drawn = ', drawn from the training images' if split == 'val' and self.val_is_drawn else ''
            lines.append(f'{split}: {len(pictures)} images, {len(self.objects(split))} objects{drawn}')
        if crowds := sum(entry['iscrowd'] for split in self.splits for entry in self.objects(split)):
            lines.append(f'{crowds} objects are marked as crowds or difficult, and {CROWDS}')
        lines += [f'left out: {line}' for line in self.left_out]
        return '\n'.join([*lines, 'classes: ' + ', '.join(f'{name} ({counts[name]})' for name in self.classes)])

    def require_trainable(self) -> None:
        pictures = self.splits['train'] + self.splits['val']
        if missing := [picture for picture in pictures if not picture.path.is_file()]:
            raise FileNotFoundError(
                f'{len(missing)} of the labelled images are not in {self.root}, such as {missing[0].path.name}, '
                f'which {missing[0].source.name} labels.'
            )
        for split in ('train', 'val'):
            if all(entry['iscrowd'] for entry in self.coco(split).anns.values()):
                raise ValueError(f'The {split} split of {self.root} has no objects, crowds and empty boxes aside.')


def open_labels(ann_file: str, data_root: str | None, split: str | None) -> CocoIndex:
    if not ann_file and not (data_root and split):
        raise ValueError('Give an ann_file, or a data_root and a split.')
    return CocoIndex(ann_file) if ann_file else DataFolder.read(Path(str(data_root))).coco(str(split))


class _Snapshot(Listing):
    """Equal to another while no file has changed, so that a run parses the labels once for all its data sets."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        stats = ((file, file.stat()) for files in self._by_suffix.values() for file in files if file.exists())
        self.state = hash((root, *((str(file), stat.st_mtime_ns, stat.st_size) for file, stat in stats)))

    def __hash__(self) -> int:
        return self.state

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Snapshot) and self.state == other.state


@lru_cache(maxsize=1)
def _read(listing: _Snapshot) -> DataFolder:
    found = ((layout, labels) for layout, reader in READERS.items() if (labels := reader(listing)))
    layout, labels = next(found, ('', None))
    if labels is None:
        raise ValueError(f'Found no COCO JSON, Pascal VOC XML or YOLO labels in {listing.root}.')
    pictures = [
        picture if all(picture.size) else picture._replace(size=size_of(picture.path)) for picture in labels.pictures
    ]
    splits = split_pictures(pictures, labels_lie_apart=layout != 'COCO')
    return DataFolder(listing.root, layout, tuple(labels.classes), *splits)
