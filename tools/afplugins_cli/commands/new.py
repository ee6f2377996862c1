import shlex
from pathlib import Path

import click

from afplugins_cli.catalog import MODELS
from afplugins_cli.config_writer import needs_midpoints, write_config
from afplugins_cli.guard import plain_errors


@click.command()
@click.argument('model', type=click.Choice(list(MODELS)), metavar='MODEL')
@click.argument('data_dir', type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option('-o', '--output', type=click.Path(dir_okay=False, path_type=Path), help='[default: MODEL_DATA.py]')
@click.option('--size', type=click.Choice(['small', 'paper']), default='small', show_default=True)
@plain_errors()
def new(model: str, data_dir: Path, output: Path | None, size: str) -> None:
    """Write a config that trains MODEL on your data.

    DATA_DIR holds annotations/train.json and annotations/val.json in COCO's format, and the
    images in train/ and val/.
    """
    from afplugins.datasets.folder import DataFolder

    output = output or Path(f'{model}_{data_dir.resolve().name}.py')
    if output.suffix != '.py':
        raise ValueError(f'The name of a config must end in .py, which {output} does not.')
    if output.exists():
        raise ValueError(f'{output} exists already. Name another file with -o.')
    folder = DataFolder.read(data_dir)
    click.echo(folder.describe())
    write_config(output, model, size, folder)
    if needs_midpoints(model, folder):
        click.echo(
            f'{folder.train.num_box_only} training objects have only a box, so the config sets side_midpoints=True: '
            'the middles of the sides stand in for their extreme points. The model learns boxes, but its '
            'points need not lie on the object, its octagons mean nothing and the published AP does not apply.'
        )
    click.echo(f'Wrote {output}. Next: afplugins train {shlex.quote(str(output))}')
