from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import cv2
import numpy as np

from afplugins.datasets.images import require_bounded

VIDEO_SUFFIXES = ('.mp4', '.m4v', '.mov', '.avi', '.mkv', '.webm', '.mpg', '.mpeg', '.wmv')


class Video(AbstractContextManager):
    """A file's BGR frames. mmcv's reader trusts the stated number of frames, which is often an estimate."""

    def __init__(self, file: Path) -> None:
        self.capture = cv2.VideoCapture(str(file.absolute()), cv2.CAP_FFMPEG)
        if not self.capture.isOpened():
            raise ValueError('not a readable video')
        counts = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_COUNT
        self.width, self.height, self.length = (max(int(self.capture.get(name)), 0) for name in counts)
        self.fps = self.capture.get(cv2.CAP_PROP_FPS)
        require_bounded(self.width, self.height)

    def __exit__(self, *_: object) -> None:
        self.capture.release()

    def __iter__(self) -> Iterator[np.ndarray]:
        while (frame := self.capture.read()[1]) is not None:
            yield frame

    def require_read_whole(self, count: int) -> None:
        if count == 0 or count < 0.9 * self.length - 1:
            raise ValueError(f'it ends after {count} of its {self.length} frames')

    @contextmanager
    def writer(self, file: Path) -> Iterator[Callable[[np.ndarray], None]]:
        """Writes MPEG-4 frames of this video's size and rate."""
        file.parent.mkdir(parents=True, exist_ok=True)
        writer = cv2.VideoWriter(
            str(file), cv2.VideoWriter.fourcc(*'mp4v'), round(self.fps, 2), (self.width, self.height)
        )
        if not writer.isOpened():
            raise OSError(f'cannot write {file}')
        try:
            yield lambda frame: writer.write(np.ascontiguousarray(frame))  # type: ignore[misc]
        finally:
            writer.release()
