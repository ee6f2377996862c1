"""Time each feature beside its peer in one run, and write the table for the docs."""

import importlib
import re
import sys
import warnings
from pathlib import Path

import click
import cpuinfo
import torch
from mmengine.logging import MMLogger
from mmengine.registry import init_default_scope

SUITES = ('inference', 'nms_free', 'training', 'matching', 'extreme_decode', 'corners')
TABLE = re.compile(r'(?<=<!-- timings -->\n).*?(?=<!-- /timings -->)', re.DOTALL)


@click.command(help=__doc__)
@click.argument('suites', nargs=-1, type=click.Choice(SUITES))
@click.option('--write', type=click.Path(exists=True, path_type=Path), help='The page whose table to replace.')
def main(suites: tuple[str, ...], write: Path | None) -> None:
    if suites and write:
        raise click.UsageError('--write replaces the whole table, so it takes no list of suites.')
    sys.path.append(str(Path(__file__).parents[1]))  # some peers are the tests' oracles
    warnings.simplefilter('ignore')  # the stack's notices would break up the table
    init_default_scope('mmdet')
    MMLogger.get_instance('benchmark', log_level='ERROR')
    machine = torch.cuda.get_device_name() if torch.cuda.is_available() else cpuinfo.get_cpu_info()['brand_raw']
    lines = [
        f'{machine}, {torch.get_num_threads()} threads, torch {torch.__version__}.',
        '',
        '| Work | Peer | Peer, ms | Ours, ms | Speed-up |',
        '|---|---|--:|--:|--:|',
    ]
    click.echo('\n'.join(lines))
    for suite in suites or SUITES:
        torch.manual_seed(0)
        for row in importlib.import_module(f'benchmarks.{suite}').rows():
            lines.append(row.markdown())
            click.echo(lines[-1])
    if write:
        write.write_text(TABLE.sub(lambda _: '\n'.join([*lines, '']), write.read_text('utf-8')), 'utf-8')


if __name__ == '__main__':
    main()
