"""Read an image file as mmdet does, or say why its pixels would be wrong."""

import warnings
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image

MAX_PIXELS = 100_000_000
IMAGE_SUFFIXES = ('.jpg', '.jpeg', '.jfif', '.png', '.ppm', '.bmp', '.pgm', '.tif', '.tiff', '.webp')

warnings.filterwarnings('ignore', category=Image.DecompressionBombWarning, module='PIL')  # MAX_PIXELS stands for it


class Header(NamedTuple):
    size: tuple[int, int]  # width and height, once upright
    orientation: int  # EXIF's: 1 is upright as stored, and from 5 on the sides swap
    is_jpeg: bool


def require_bounded(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f'{width}×{height} is above the limit of {MAX_PIXELS // 10**6} megapixels')


def read_header(path: str | Path) -> Header:
    try:
        with Image.open(path) as image:
            require_bounded(*image.size)
            # Pillow would decode a whole PNG to look for a tag after its pixels, and turns a TIFF's size itself.
            tagged = image.format != 'TIFF' and 'exif' in image.info
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1) if tagged else 1
            if orientation not in range(2, 9) or not (image.format == 'JPEG' or _opencv_turns(path)):
                orientation = 1
            return Header(image.size[::-1] if orientation >= 5 else image.size, orientation, image.format == 'JPEG')
    except Image.DecompressionBombError as error:
        raise ValueError(f'it is above the limit of {MAX_PIXELS // 10**6} megapixels') from error
    except FileNotFoundError as error:
        raise ValueError('the file is missing') from error
    except (OSError, SyntaxError) as error:
        raise ValueError('not a readable image') from error


def _opencv_turns(path: str | Path) -> bool:
    """Beyond JPEG, the formats whose tag it obeys depend on its version."""
    content = np.fromfile(path, np.uint8)
    turned, stored = (cv2.imdecode(content, flags) for flags in (0, cv2.IMREAD_IGNORE_ORIENTATION))
    return not np.array_equal(turned, stored)  # type: ignore[arg-type]


def size_of(path: str | Path) -> tuple[int, int]:
    """Zeros for an unreadable file, which the report before training will name."""
    try:
        return read_header(path).size
    except ValueError:
        return 0, 0


def _decode(path: str | Path, flags: int) -> np.ndarray:
    image = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if image is None:
        raise ValueError('not a readable image: it is cut short or damaged')
    if image.dtype == np.uint8:
        return image
    if image.dtype != np.uint16 or 0 < image.max() < 2**14:
        raise ValueError(
            f'its {image.dtype} values reach only {image.max()}, and mmdet would read it nearly black. '
            'Scale it to 8 bits, or to the whole of 16'
        )
    return (image // 256).astype(np.uint8)


def read_image(path: str | Path) -> np.ndarray:
    """Upright BGR bytes. Every fault of the file is a ``ValueError``."""
    read_header(path)
    return _decode(path, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)


def verify_image(path: str | Path) -> Header:
    """Raise what ``read_image`` would, in less time."""
    header = read_header(path)
    _decode(path, cv2.IMREAD_REDUCED_GRAYSCALE_8 if header.is_jpeg else cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    return header
