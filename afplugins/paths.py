from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the configs in .mim; an editable install uses those of its checkout.
CONFIGS = (_PACKAGE / '.mim' if (_PACKAGE / '.mim').is_dir() else _PACKAGE.parent) / 'configs'


def config_path(relative_path: str) -> str:
    """Return the full path of a config that ships with afplugins, for use in ``_base_``."""
    path = CONFIGS / relative_path
    if not path.is_file():
        raise FileNotFoundError(f'afplugins has no config {relative_path!r}; its configs are in {CONFIGS}')
    return str(path)
