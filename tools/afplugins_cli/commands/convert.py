from pathlib import Path

import click

from afplugins_cli.guard import plain_errors
from afplugins_cli.parameters import FILE, OUTPUT_FILE


@click.command()
@click.argument('format_name', metavar='FORMAT')
@click.argument('file', type=FILE)
@click.option('-o', '--output', required=True, type=OUTPUT_FILE, help='A new .pth file.')
@plain_errors()
def convert(format_name: str, file: Path, output: Path) -> None:
    """Turn an author's checkpoint into ours. FORMAT is extremenet, onenet, saccade, squeeze, triplet or yolox."""
    from afplugins.converters import convert_checkpoint

    converted = convert_checkpoint(format_name, file, output)
    click.echo(f'Wrote {output}. It fits {converted.config} with num_classes={converted.num_classes}.')
