from collections.abc import Collection
from typing import TypeVar

T = TypeVar('T')


def one_of(name: str, value: T, choices: Collection) -> T:
    """Return ``value`` if it is among ``choices``. Configs are text, so nothing else catches a typo."""
    if value not in choices:
        raise ValueError(f'{name} must be one of {", ".join(map(repr, choices))}, not {value!r}.')
    return value
