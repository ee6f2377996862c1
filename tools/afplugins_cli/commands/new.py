import shlex
from pathlib import Path

import click

from afplugins_cli.catalog import MODELS
from afplugins_cli.config_writer import needs_midpoints, require_new_config, write_config
from afplugins_cli.guard import plain_errors
from afplugins_cli.parameters import OUTPUT_FILE


@click.command()
@click.argument('model', type=click.Choice(list(MODELS)), metavar='MODEL')
@click.argument('data_dir', type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option('-o', '--output', type=OUTPUT_FILE, help='[default: MODEL_DATA.py]')
@click.option('--size', type=click.Choice(['small', 'paper']), default='small', show_default=True)
@plain_errors()
def new(model: str, data_dir: Path, output: Path | None, size: str) -> None:
    """Write a config that trains MODEL on your data.

    DATA_DIR holds images with COCO JSON, Pascal VOC XML or YOLO labels, as your tool exported them.
    """
    from afplugins.datasets.folder import DataFolder

    output = output or Path(f'{model}_{data_dir.resolve().name}.py')
    require_new_config(output)
    folder = DataFolder.read(data_dir)
    click.echo(folder.describe())
    folder.require_trainable()
    write_config(output, model, size, folder)
    if needs_midpoints(model, folder):
        click.echo(
            f'{folder.count_box_only()} training objects have only a box, so the config sets side_midpoints=True: '
            'the middles of the sides stand in for their extreme points. The model learns boxes, but its '
            'points need not lie on the object, its octagons mean nothing and the published AP does not apply.'
        )
    click.echo(f'Wrote {output}. Next: afplugins train {shlex.quote(str(output))}')
