"""Find the images and videos that a user names, and choose where each one's results go."""

from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple

from afplugins.datasets.images import IMAGE_SUFFIXES
from afplugins.deploy.video import VIDEO_SUFFIXES
from afplugins.walking import walk_files


class Job(NamedTuple):
    source: Path
    stem: Path  # keeps the source's own suffix, so that a.jpg and a.png do not meet

    @property
    def is_video(self) -> bool:
        return self.source.suffix.lower() in VIDEO_SUFFIXES

    def output(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)


def _absolute(path: Path) -> Path:
    """A link to a file keeps its own name."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def find_files(path: Path, suffixes: Sequence[str]) -> list[Path]:
    """A file itself, or all below a folder."""
    if not (path := _absolute(path)).is_dir():
        return [path]
    return [file for file in _walk(path) if file.suffix.lower() in suffixes]


def _walk(folder: Path) -> Iterator[Path]:
    return walk_files(folder, lambda name: name.startswith('._'))  # macOS's companions of images


def count_skipped(inputs: Sequence[Path], output_dir: Path) -> Counter[str]:
    """The files in the folders that are neither images nor videos, by suffix."""
    output_dir = output_dir.resolve()
    files = (file for path in inputs for file in _walk(path.resolve()) if not file.is_relative_to(output_dir))
    suffixes = (file.suffix.lower() or 'without a suffix' for file in files)
    return Counter(suffix for suffix in suffixes if suffix not in IMAGE_SUFFIXES + VIDEO_SUFFIXES)


def relative_names(inputs: dict[Path, list[Path]]) -> dict[Path, Path]:
    """Each file found for an input, with its path below the inputs' common parent."""
    files = [file for found in inputs.values() for file in found]
    if inputs and not files:
        raise ValueError(f'Found no image in {", ".join(map(str, inputs))}')
    parent = inputs and commonpath([path if path.is_dir() else path.parent for path in map(_absolute, inputs)])
    return {file: file.relative_to(str(parent)) for file in files}


def plan_outputs(inputs: Sequence[Path], output_dir: Path) -> list[Job]:
    """One job for each file. Results mirror the folders of the inputs."""
    output_dir, inputs = output_dir.resolve(), list(map(_absolute, inputs))
    if output_dir in inputs:
        raise ValueError(f'{output_dir} is an input. Write the results to another folder.')
    # An output folder within an input holds earlier results, not photographs.
    nested, named = any(map(output_dir.is_relative_to, inputs)), set(inputs)
    found = {path: find_files(path, IMAGE_SUFFIXES + VIDEO_SUFFIXES) for path in inputs}
    jobs = [
        Job(file, output_dir / name)
        for file, name in relative_names(found).items()
        if file in named or not (nested and file.is_relative_to(output_dir))
    ]
    if not jobs:
        raise ValueError(f'Found no image in {", ".join(map(str, inputs))}, earlier results aside')
    if overwritten := {job.source for job in jobs} & {job.output('.mp4' if job.is_video else '.jpg') for job in jobs}:
        raise ValueError(f'A result would overwrite the input {min(overwritten)}. Write the results to another folder.')
    return jobs
