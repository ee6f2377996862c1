import runpy
import sys
from collections.abc import Sequence
from pathlib import Path


def mmdet_tool(name: str) -> Path:
    import mmdet

    return Path(mmdet.__file__).parent / '.mim' / 'tools' / f'{name}.py'


def run_mmdet_tool(name: str, arguments: Sequence[str] | None = None) -> None:
    """Run one of the scripts that mmdet ships, by default on this process's arguments."""
    import afplugins  # noqa: F401

    if arguments is not None:
        sys.argv[1:] = arguments
    runpy.run_path(str(mmdet_tool(name)), run_name='__main__')
