"""The files of a user's folder, and how to find the image that a label means."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath
from typing import NamedTuple

from afplugins.datasets.images import IMAGE_SUFFIXES
from afplugins.walking import walk_files

SPLIT_WORDS = {
    'train': ('train', 'training', 'trainval'),
    'val': ('val', 'valid', 'validation'),
    'test': ('test', 'testing'),
}
# These name a folder's role, so an image and its label differ in them.
ROLE_FOLDERS = ('images', 'jpegimages', 'labels', 'annotations')
SKIPPED_FOLDERS = ('__MACOSX', 'work_dirs', 'runs', 'SegmentationClass', 'SegmentationObject')


class Picture(NamedTuple):
    path: Path
    split: str | None
    size: tuple[int, int]  # the width and height that the labels refer to; zeros if unknown
    objects: list[dict]  # COCO annotations, with a `name` in place of the ids
    source: Path  # the file that labels it


class Labels(NamedTuple):
    classes: list[str]
    pictures: list[Picture]


@cache
def split_named_in(text: str) -> str | None:
    """The split of the last such word in a path."""
    words = re.findall('[a-z]+', text.lower())
    return next((split for word in reversed(words) for split, names in SPLIT_WORDS.items() if word in names), None)


def read_text(file: Path) -> str:
    content = file.read_bytes()
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise ValueError(f'{file} is not Unicode text. Save it as UTF-8.') from error


def _key(name: str) -> str:
    """File systems differ in case and in how they store accents."""
    return unicodedata.normalize('NFC', name).casefold()


def _shared(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second))))


def own_folder(file: PurePath) -> str:
    return next((part for part in file.parts[-2::-1] if part.lower() not in ROLE_FOLDERS), '')


class Listing:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._by_suffix: dict[str, list[Path]] = defaultdict(list)
        for file in walk_files(root, lambda name: name.startswith('.') or name in SKIPPED_FOLDERS):
            self._by_suffix[file.suffix.lower()].append(file)
        self.images = self.files(*IMAGE_SUFFIXES)

    # Built on first use: most listings only show that the folder has not changed since the last.
    @cached_property
    def _by_stem(self) -> dict[Hashable, list[Path]]:
        return self._images_by(lambda image: _key(image.stem))

    @cached_property
    def _by_folder(self) -> dict[Hashable, list[Path]]:
        return self._images_by(lambda image: (own_folder(image), _key(image.stem)))

    @cached_property
    def _splits_with_images(self) -> set[str | None]:
        return set(map(self.split_of, self.images))

    def _images_by(self, key: Callable[[Path], Hashable]) -> dict[Hashable, list[Path]]:
        groups = defaultdict(list)
        for image in self.images:
            groups[key(image)].append(image)
        return groups

    def files(self, *suffixes: str) -> list[Path]:
        return [file for suffix in suffixes for file in self._by_suffix.get(suffix, ())]

    def split_of(self, file: Path) -> str | None:
        """By the folders between the root and the file."""
        return split_named_in('/'.join(file.parts[len(self.root.parts) : -1]))

    def has_image(self, stem: str) -> bool:
        return _key(stem) in self._by_stem

    def find_image(self, name: str, source: Path, split: str | None, any_suffix: bool = False) -> Path | None:
        """The image whose path ends most like ``name``, then that of the same split, then the nearest to ``source``."""
        wanted = PurePosixPath(name)
        scores = {}
        images = self._by_stem.get(_key(wanted.stem), [])
        if len(images) > 8:  # the frames of many clips: scoring them all would take quadratic time
            images = self._by_folder.get((own_folder(wanted) or own_folder(source), _key(wanted.stem)), images)
        for image in images:
            folders = _shared(image.parts[-2::-1], wanted.parts[-2::-1])
            own_split = self.split_of(image)
            # Splits often number their images alike, so a missing one must not be taken from another.
            foreign = split in self._splits_with_images and None not in (split, own_split) and split != own_split
            if (any_suffix or _key(image.suffix) == _key(wanted.suffix)) and (folders or not foreign):
                place = _shared(image.parts, source.parts), _shared(image.parts[-2::-1], source.parts[-2::-1])
                is_original = any(part.lower() in ROLE_FOLDERS[:2] for part in image.parts[-3:-1])  # not a preview
                spelling = image.stem == wanted.stem, image.suffix == wanted.suffix
                scores[image] = folders, own_split == split, *place, is_original, *spelling, -len(image.parts)
        top = max(scores.values(), default=None)
        best = [image for image, score in scores.items() if score == top]
        if len(best) > 1:
            raise ValueError(f'{source} may label {best[0]} or {best[1]}. Move one of them out of the folder.')
        return best[0] if best else None

    def listed_splits(self, named: dict[str, str] | None = None) -> dict[str, str]:
        """Each image stem's split by lists such as train.txt and ImageSets/Main/val.txt, where they agree.

        ``named`` gives the splits of lists with other file names.
        """
        claims: dict[str, set[str]] = defaultdict(set)
        for file in self.files('.txt'):
            match = re.fullmatch(r'(?:autosplit_|\d+_)?([a-z]+)\d*', file.stem.lower())
            split = (named or {}).get(file.name) or (match and match[1] != 'trainval' and split_named_in(match[1]))
            if split and file.parent.name not in ('Segmentation', 'Layout', 'Action') and not self.has_image(file.stem):
                for name in read_text(file).splitlines():
                    entry = PurePosixPath(name.strip().replace('\\', '/'))
                    claims[entry.stem if entry.suffix.lower() in IMAGE_SUFFIXES else entry.name].add(split)
        return {stem: splits.pop() for stem, splits in claims.items() if len(splits) == 1}
