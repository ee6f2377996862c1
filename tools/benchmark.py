"""Time each feature beside its peer in one run, and write the tables for the docs."""

import importlib
import sys
import tempfile
import warnings
from pathlib import Path

import click
import cpuinfo
import torch
from mmengine.logging import MMLogger
from mmengine.registry import init_default_scope

from afplugins.datasets.shapes import write_shapes
from afplugins.engine.precision import fastest_dtype
from afplugins_cli.catalog import MODELS
from benchmarks.timing import DEVICE, HEADER
from pages import replace_block

FOR_EACH_MODEL = ('stages', 'scaling', 'interfaces')
SUITES = (
    'inference',
    'sizes',
    'nms_free',
    'training',
    'matching',
    'assigners',
    'extreme_decode',
    'corners',
    'evaluation',
    'startup',
    *FOR_EACH_MODEL,
)


@click.command(help=__doc__)
@click.argument('suites', nargs=-1, type=click.Choice(SUITES))
@click.option('--data', type=click.Path(exists=True, path_type=Path), help='A labelled folder.  [default: shapes]')
@click.option('--model', 'names', multiple=True, type=click.Choice(list(MODELS)), metavar='MODEL', help='Only these.')
@click.option('--write', type=click.Path(exists=True, path_type=Path), help='The page whose tables to replace.')
@click.pass_context
def main(
    context: click.Context, suites: tuple[str, ...], data: Path | None, names: tuple[str, ...], write: Path | None
) -> None:
    if names and write:
        raise click.UsageError('--write replaces whole tables, so it takes no --model.')
    sys.path.append(str(Path(__file__).parents[1]))  # some peers are the tests' oracles
    warnings.simplefilter('ignore')  # the stack's notices would break up the table
    init_default_scope('mmdet')
    MMLogger.get_instance('benchmark', log_level='ERROR')
    if data is None:
        data = Path(context.with_resource(tempfile.TemporaryDirectory()), 'shapes')
        write_shapes(data, num_train=16, num_val=8, size=(640, 480))
    machine = torch.cuda.get_device_name() if torch.cuda.is_available() else cpuinfo.get_cpu_info()['brand_raw']
    precision = str(fastest_dtype(DEVICE)).removeprefix('torch.')  # what `accelerate` chooses
    setting = f'{machine}, {precision}, {torch.get_num_threads()} threads, torch {torch.__version__}'
    for suite in suites or SUITES:
        torch.manual_seed(0)
        module = importlib.import_module(f'benchmarks.{suite}')
        per_model = suite in FOR_EACH_MODEL
        note = f', on `{data.resolve().name}`' if suite in ('stages', 'interfaces') else ''
        click.echo(table := f'{setting}{note}.\n\n{module.HEADER if per_model else HEADER}')
        for row in module.rows(data, names or tuple(MODELS)) if per_model else module.rows():
            click.echo(row.markdown())
            table += f'\n{row.markdown()}'
        if write:
            replace_block(write, f'{suite} {precision}' if suite == 'stages' else suite, table)


if __name__ == '__main__':
    main()
