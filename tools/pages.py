"""The parts of the docs that programs write."""

import re
from pathlib import Path


def replace_block(page: Path, name: str, text: str) -> None:
    """Put the text between the page's lines ``<!-- name -->`` and ``<!-- /name -->``."""
    pattern = rf'(?<=<!-- {name} -->\n).*?(?=<!-- /{name} -->)'
    content, count = re.subn(pattern, lambda _: f'{text}\n', page.read_text('utf-8'), flags=re.DOTALL)
    if not count:
        raise ValueError(f'{page} has no block {name!r}.')
    page.write_text(content, 'utf-8')
