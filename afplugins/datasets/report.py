"""Everything that is wrong with a data set's files, found before any of them is trained on."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

from mmengine.dataset import BaseDataset
from mmengine.dist import all_gather_object, get_dist_info
from tqdm import tqdm

from afplugins.datasets.images import verify_image


class DataReport(NamedTuple):
    num_images: int
    faults: list[str]  # these would spoil or end a run
    notes: list[str]

    def __str__(self) -> str:
        lines = [f'Checked {self.num_images} images: {len(self.faults)} faults, {len(self.notes)} notes.']
        return '\n'.join(lines + [f'  note: {note}' for note in self.notes] + [f'  FAULT: {f}' for f in self.faults])


def check_data(datasets: Iterable[BaseDataset]) -> DataReport:
    """Decode every local image. The processes of a distributed run share the work."""
    sizes, notes = {}, []
    for dataset in datasets:
        notes += [f'dropped {line}' for line in getattr(dataset, 'dropped', ())]
        for info in map(dataset.get_data_info, range(len(dataset))):
            if '://' not in info['img_path']:
                sizes[info['img_path']] = info.get('width'), info.get('height')
    rank, world_size = get_dist_info()
    paths = list(sizes)[rank::world_size]
    with ThreadPoolExecutor() as pool:
        checks = pool.map(_check_image, paths, map(sizes.get, paths))
        bar = tqdm(checks, 'Checking images', len(paths), leave=False, disable=True if rank else None)
        findings = sorted(chain(*all_gather_object([finding for finding in bar if finding])))
    if turned := [path for is_fault, path in findings if not is_fault]:
        notes.append(f'EXIF turns {len(turned)} images, such as {turned[0]}; labels are taken to fit them upright')
    return DataReport(len(sizes), [text for is_fault, text in findings if is_fault], notes)


def _check_image(path: str, labelled_size: tuple) -> tuple[bool, str] | None:
    """True and a fault, or False and the path of an image that EXIF turns."""
    try:
        (width, height), orientation, _ = verify_image(path)
    except ValueError as error:
        return True, f'{path}: {error}'
    if None not in labelled_size and labelled_size != (width, height):
        text = f'{path}: it is {width}×{height}, but its labels are for {labelled_size[0]}×{labelled_size[1]}'
        if orientation >= 5 and labelled_size == (height, width):
            text += '. Its EXIF tag turns it, and it was labelled unturned: remove the tag'
        return True, text
    return (False, path) if orientation > 1 else None
