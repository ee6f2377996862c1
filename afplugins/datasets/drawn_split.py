"""Set validation images aside, for a folder that has none."""

from collections import Counter, defaultdict
from hashlib import sha256
from pathlib import Path

from afplugins.datasets.layouts import Picture, own_folder

VAL_SHARE = 0.2


def draw_val(pictures: list[Picture]) -> tuple[list[Picture], list[Picture]]:
    """By a hash of each family's name, so that an image keeps its side as others are added."""
    families = _families([picture.path for picture in pictures])
    draws = [int.from_bytes(sha256(name.encode(errors='replace')).digest()[:6], 'big') / 2**48 for name in families]
    labelled = sorted(draw for draw, picture in zip(draws, pictures) if picture.objects) or [0]
    # In a tiny set, the cut moves until each side has objects.
    cut = labelled[0] if not labelled[0] <= VAL_SHARE < labelled[-1] else VAL_SHARE
    # A rare class must be learnt, so the family that holds its highest draw always trains.
    highest: dict[str, float] = defaultdict(float)
    for draw, picture in zip(draws, pictures):
        for entry in picture.objects:
            highest[entry['name']] = max(highest[entry['name']], draw)
    val = {draw for draw in draws if draw <= cut}
    if (without_rare := val - set(highest.values())).intersection(labelled):
        val = without_rare
    return (
        [picture for picture, draw in zip(pictures, draws) if draw not in val],
        [picture for picture, draw in zip(pictures, draws) if draw in val],
    )


def _families(paths: list[Path]) -> list[str]:
    """A name that is equal for near-duplicates: a file's copies, Roboflow's augmented ones, and a clip's frames.

    Clips show in their frames' names, most of which stand in other folders too.
    """
    uses, folders = Counter(path.name for path in paths), list(map(own_folder, paths))
    sizes, repeats = Counter(folders), Counter(own_folder(path) for path in paths if uses[path.name] > 1)
    frames = {path.name for path, folder in zip(paths, folders) if 2 * repeats[folder] > sizes[folder]}
    clips = {folder for path, folder in zip(paths, folders) if path.name in frames and uses[path.name] > 1}
    names = [folder if folder in clips else path.name.split('.rf.')[0] for path, folder in zip(paths, folders)]
    # A frame stays with its clip, whatever else it equals.
    contents = _contents([path for path, folder in zip(paths, folders) if folder not in clips and path.is_file()])
    joined = {name: name for name in names}
    first: dict[bytes, str] = {}
    for name, path in sorted(zip(names, paths)):
        if path in contents:
            joined[name] = min(joined[name], first.setdefault(contents[path], joined[name]))
    return [joined[name] for name in names]


def _contents(files: list[Path]) -> dict[Path, bytes]:
    """A digest of each file that has another's size."""
    sizes = {file: file.stat().st_size for file in files}
    counts = Counter(sizes.values())
    return {file: sha256(file.read_bytes()).digest() for file, size in sizes.items() if counts[size] > 1}
