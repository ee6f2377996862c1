from pathlib import Path

import click

from afplugins.datasets.folder import DataFolder
from afplugins_cli.catalog import MODELS
from afplugins_cli.parameters import OUTPUT_FOLDER
from studies.zoo_pages import write_pages
from studies.zoo_runs import Run


@click.command()
@click.argument('data', type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument('names', nargs=-1, type=click.Choice(list(MODELS)), metavar='[MODEL]...')
@click.option('--work-dir', type=OUTPUT_FOLDER, default='work_dirs/zoo', show_default=True)
@click.option('--write', is_flag=True, help='Put the figures in the docs and the model index.')
def zoo(data: Path, names: tuple[str, ...], work_dir: Path, write: bool) -> None:
    """Train every small model on DATA, or those named. Run it again to go on where it stopped."""
    if names and write:
        raise click.UsageError('--write replaces the whole table, so it takes no list of models.')
    runs, folder = [Run(name, work_dir) for name in names or MODELS], DataFolder.read(data)
    for run in runs:
        run.finish(folder)
    results = {}
    for run in runs:
        results[run.name] = run.figures()
        click.echo(f'{run.name}: {results[run.name]}')
    if write:
        write_pages(results, folder.root.name)
