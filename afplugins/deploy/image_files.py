"""Find the images that a user names, and choose where each one's results go."""

from collections.abc import Sequence
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple

from mmdet.apis.det_inferencer import IMG_EXTENSIONS


class Job(NamedTuple):
    image: Path
    stem: Path  # keeps the image's own suffix, so that a.jpg and a.png do not meet

    def output(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)


def plan_outputs(inputs: Sequence[Path], output_dir: Path) -> list[Job]:
    """One job for each image. Results mirror the folders below the inputs' common parent."""
    output_dir = output_dir.resolve()
    inputs = [path.resolve() if path.is_dir() else path.parent.resolve() / path.name for path in inputs]
    images: dict[Path, None] = {}
    for path in inputs:
        if path == output_dir:
            raise ValueError(f'{path} is an input. Write the results to another folder.')
        if not path.is_dir():
            images[path] = None
            continue
        found = (file for file in sorted(path.rglob('*')) if file.suffix.lower() in IMG_EXTENSIONS)
        # An output folder within the input holds earlier results, not photographs.
        nested = output_dir.is_relative_to(path)
        images.update(
            (file, None) for file in found if file.is_file() and not (nested and file.is_relative_to(output_dir))
        )
    if not images:
        raise ValueError(f'Found no image in {", ".join(map(str, inputs))}')
    parent = commonpath([path if path.is_dir() else path.parent for path in inputs])
    jobs = [Job(image, output_dir / image.relative_to(parent)) for image in images]
    if overwritten := images.keys() & {job.output('.jpg') for job in jobs}:
        raise ValueError(f'A result would overwrite the input {min(overwritten)}. Write the results to another folder.')
    return jobs
