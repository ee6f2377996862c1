from pathlib import Path, PurePosixPath

import yaml

from afplugins.datasets.coco_content import normalize_object
from afplugins.datasets.images import size_of
from afplugins.datasets.layouts.listing import SPLIT_WORDS, Labels, Listing, Picture, read_text

NAME_LISTS = ('classes.txt', 'labels.txt', 'predefined_classes.txt')


def read_yolo_folder(listing: Listing) -> Labels | None:
    files = [file for file in listing.files('.txt') if _is_label_file(listing, file)]
    if not files:
        return None
    settings = _settings(listing)
    sources = {}
    for file in files:
        image = listing.find_image(file.name, file, listing.split_of(file), any_suffix=True)
        sources[file] = image or file.with_suffix('.jpg')
    # Beside labelled images, one without a label file shows nothing.
    labelled, folders = set(sources.values()), {image.parent for image in sources.values()}
    sources |= {image: image for image in listing.images if image.parent in folders and image not in labelled}

    lists = {PurePosixPath(path).name: split for split, path in reversed(_declared_paths(settings))}
    listed, pictures = listing.listed_splits(lists), []
    names = _names(listing, settings)
    declared = {folder: _declared_split(folder, settings) for folder in folders}
    for source, image in sources.items():
        size = size_of(image)
        objects = _read_rows(source, size, names, 'kpt_shape' in settings) if source != image else []
        split = listed.get(image.stem) or declared[image.parent] or listing.split_of(image)
        pictures.append(Picture(image, split, size, objects, source))
    used = {entry['name'] for picture in pictures for entry in picture.objects}
    return Labels(list(dict.fromkeys(names.values())) or sorted(used, key=int), pictures)


def _is_label_file(listing: Listing, file: Path) -> bool:
    in_label_folder = any(part == 'labels' or part.startswith('obj_') for part in file.relative_to(listing.root).parts)
    is_other = file.name in NAME_LISTS or file.name.lower().startswith(('readme', 'license'))
    return listing.has_image(file.stem) or (in_label_folder and not is_other)


def _settings(listing: Listing) -> dict:
    """The content of data.yaml, whatever it is called."""
    found = []
    for file in listing.files('.yaml', '.yml'):
        try:
            content = yaml.load(read_text(file), yaml.BaseLoader)  # all text, so that a class `no` is not False
        except yaml.YAMLError as error:
            raise ValueError(f'{file} is not valid YAML: {error}') from error
        if isinstance(content, dict) and isinstance(content.get('names'), list | dict):
            found.append((file, content))
    for file, content in found[1:]:
        if content['names'] != found[0][1]['names']:
            raise ValueError(f'{found[0][0]} and {file} name different classes. Move one of them out of the folder.')
    return found[0][1] if found else {}


def _names(listing: Listing, settings: dict) -> dict[int, str]:
    if names := settings.get('names'):
        return {int(id_): name for id_, name in names.items()} if isinstance(names, dict) else dict(enumerate(names))
    files = [file for file in listing.files('.txt') if file.name in NAME_LISTS] + listing.files('.names', '.labels')
    lists = {tuple(line.strip() for line in read_text(file).strip().splitlines()): file for file in files}
    if len(lists) > 1:
        raise ValueError(f'{" and ".join(map(str, lists.values()))} name different classes. Keep one list.')
    return dict(enumerate(next(iter(lists), ())))


def _declared_paths(settings: dict) -> list[tuple[str, str]]:
    """Each split with each of its paths; train first, because a `val` that repeats it is no split."""
    entries = ((split, settings.get(split) or []) for split in SPLIT_WORDS)
    return [
        (split, path.replace('\\', '/'))
        for split, paths in entries
        for path in ([paths] if isinstance(paths, str) else paths)
    ]


def _declared_split(folder: Path, settings: dict) -> str | None:
    """The paths in data.yaml seldom resolve, so only their ends are compared."""
    for split, path in _declared_paths(settings):
        end = tuple(part for part in PurePosixPath(path).parts if part != '..')[-2:]
        if end and folder.parts[-len(end) :] == end:
            return split
    return None


def _read_rows(file: Path, size: tuple[int, int], names: dict[int, str], has_keypoints: bool) -> list[dict]:
    objects = []
    for number, line in enumerate(read_text(file).splitlines(), start=1):
        try:
            if line.strip():
                objects.append(_read_row([float(word) for word in line.split()], size, names, has_keypoints))
        except ValueError as error:
            raise ValueError(f'{file}, line {number}, is not a YOLO label: {error}') from error
    return objects


def _read_row(row: list[float], size: tuple[int, int], names: dict[int, str], has_keypoints: bool) -> dict:
    """A class, then a box's centre and size or a polygon, in fractions of the image."""
    label, *values = row[:5] if has_keypoints or len(row) == 6 else row  # a sixth is a score or a track
    if len(values) < 4 or len(values) % 2:
        raise ValueError(f'it has {len(row)} numbers, not 5 for a box or an odd count for a polygon')
    if not label.is_integer() or label < 0 or (names and label not in names):
        raise ValueError(f'{label:g} is not one of the {len(names)} classes, which count from 0')
    if len(values) > 4 and max(values) == 2:
        raise ValueError('it looks like a pose row, which needs kpt_shape in data.yaml')
    if max(values) > 2:
        raise ValueError('its coordinates look like pixels, not fractions of the image')
    name = names.get(int(label), str(int(label)))
    pixels = [value * size[index % 2] for index, value in enumerate(values)]
    if len(pixels) > 4:
        return normalize_object(dict(name=name, segmentation=[pixels]))
    x, y, width, height = pixels
    return normalize_object(dict(name=name, bbox=[x - width / 2, y - height / 2, width, height]))
