"""Parameter types that several commands share."""

from pathlib import Path

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
OUTPUT_FOLDER = click.Path(file_okay=False, path_type=Path)
device_option = click.option('--device', help='Such as cpu or cuda:0.  [default: a GPU if there is one]')
PRECISION = click.Choice(['auto', 'float32', 'bfloat16', 'float16'])
