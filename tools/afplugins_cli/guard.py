from collections.abc import Iterator
from contextlib import contextmanager

import click


@contextmanager
def plain_errors() -> Iterator[None]:
    """Load the stack, and report a fault of the stack or of the user's input without a traceback."""
    try:
        import afplugins  # noqa: F401

        yield
    except (ImportError, OSError, ValueError) as error:
        raise click.ClickException(str(error)) from error


def require_stack() -> None:
    with plain_errors():
        pass
