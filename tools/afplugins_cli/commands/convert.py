from pathlib import Path

import click

from afplugins_cli.guard import plain_errors


@click.command()
@click.argument('format_name', metavar='FORMAT')
@click.argument('file', type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option('-o', '--output', required=True, type=click.Path(dir_okay=False, path_type=Path), help='A new .pth file.')
@plain_errors()
def convert(format_name: str, file: Path, output: Path) -> None:
    """Turn an author's checkpoint into ours. FORMAT is extremenet, saccade, squeeze or triplet."""
    from afplugins.converters import convert_checkpoint

    converted = convert_checkpoint(format_name, file, output)
    click.echo(f'Wrote {output}. It fits {converted.config} with num_classes={converted.num_classes}.')
