import os
from collections.abc import Callable, Iterator
from pathlib import Path


def walk_files(root: Path, skip: Callable[[str], bool]) -> Iterator[Path]:
    """Every file below a folder, in order and through links, less the files and folders whose names ``skip`` takes."""
    for folder, children, names in os.walk(root, followlinks=True):
        here = Path(folder)
        above = {parent.resolve() for parent in (here, *here.parents)} if children else set()
        children[:] = sorted(name for name in children if not skip(name) and (here / name).resolve() not in above)
        yield from (here / name for name in sorted(names) if not skip(name))
