import shlex
from pathlib import Path

import click

from afplugins_cli.config_writer import require_new_config, write_child_config
from afplugins_cli.guard import plain_errors
from afplugins_cli.parameters import FILE, OUTPUT_FILE


@click.command()
@click.argument('config', type=FILE)
@click.argument('checkpoint', type=FILE)
@click.option('-o', '--output', required=True, type=OUTPUT_FILE, help='A new .py file.')
@plain_errors()
def retrofit(config: Path, checkpoint: Path, output: Path) -> None:
    """Write a config that makes a trained dense detector NMS-free, by training only a selector on it."""
    from afplugins.deploy.retrofit import retrofit_settings

    require_new_config(output)
    if any(Path('work_dirs', output.stem).glob('*')):
        raise ValueError(
            f'{output.name} would train in work_dirs/{output.stem}, which holds a run. Choose another name.'
        )
    write_child_config(output, config, retrofit_settings(config, checkpoint))
    click.echo(f'Wrote {output}. Next: afplugins train {shlex.quote(str(output))}')
