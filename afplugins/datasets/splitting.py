"""Decide which labelled images train and which validate, so that none does both."""

from pathlib import Path
from typing import NamedTuple

from afplugins.datasets.drawn_split import draw_val
from afplugins.datasets.layouts import Picture

MAX_ORPHAN_SHARE = 0.1  # more label files without an image than this mean that the images are elsewhere


class Splits(NamedTuple):
    pictures: dict[str, list[Picture]]
    val_is_drawn: bool
    left_out: list[str]


def split_pictures(pictures: list[Picture], labels_lie_apart: bool) -> Splits:
    """``labels_lie_apart``: each image has its own label file, which stays behind when the image is deleted."""
    groups: dict[str | None, list[Picture]] = {}
    orphans = {picture.source for picture in pictures if labels_lie_apart and not picture.path.is_file()}
    orphans = orphans if len(orphans) <= MAX_ORPHAN_SHARE * len(pictures) else set()
    left_out = [f'{source}, which has no image' for source in sorted(orphans)]
    for picture in pictures:
        if picture.source not in orphans:
            groups.setdefault(picture.split, []).append(picture)

    # A script that makes the splits often leaves the originals, or a file of all the labels, beside them.
    loose = groups.pop(None, [])
    if loose and 'train' not in groups:
        held_out = {_identity(picture) for group in groups.values() for picture in group}
        groups['train'] = [picture for picture in loose if not (held_out and _identity(picture) in held_out)]
        loose = [picture for picture in loose if held_out and _identity(picture) in held_out]
    if loose:
        left_out.append(f'{len(loose)} labelled images outside the splits, such as that in {loose[0].source}')
    _require_labelled_once([picture for group in groups.values() for picture in group])

    if not groups.get('train'):  # the export of a single split, whatever its name
        groups['train'] = groups.pop('val' if 'val' in groups else 'test', [])
    if val_is_drawn := 'val' not in groups:
        groups['train'], groups['val'] = draw_val(groups['train'])
    ordered: dict = {split: groups[split] for split in ('train', 'val', 'test') if split in groups}
    return Splits(ordered, val_is_drawn, left_out)


def _identity(picture: Picture) -> tuple[str, int]:
    """Equal for a file and its copy."""
    return picture.path.name, picture.path.stat().st_size if picture.path.is_file() else 0


def _require_labelled_once(pictures: list[Picture]) -> None:
    seen: dict[Path, Picture] = {}
    for picture in pictures:
        if (first := seen.setdefault(picture.path, picture)) is not picture:
            raise ValueError(f'{picture.path} is labelled twice, in {first.source} and in {picture.source}. Keep one.')
