"""Find a font that has the letters of a class name."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font

DEFAULT_FONT = str(Path(matplotlib.get_data_path(), 'fonts', 'ttf', 'DejaVuSans.ttf'))


@cache
def legible(text: str) -> tuple[str, str]:
    """The text on one line, and its font. If no installed font has all its letters, some are spelled U+XXXX."""
    text = ' '.join(text.split())
    if not (missing := _missing(DEFAULT_FONT, text)):
        return text, DEFAULT_FONT
    for file in sorted(findSystemFonts()):
        with suppress(RuntimeError, OSError):  # not a font that FreeType reads
            if not _missing(file, text + '0123456789.'):
                return text, file
    return ''.join(f'U+{ord(letter):04X}' if letter in missing else letter for letter in text), DEFAULT_FONT


def _missing(font_file: str, text: str) -> set[str]:
    font = FT2Font(font_file)
    return {letter for letter in text if not font.get_char_index(ord(letter))}
