from pathlib import Path

import click

from afplugins_cli import stack
from afplugins_cli.guard import plain_errors
from afplugins_cli.parameters import FILE, OUTPUT_FOLDER


def report_stack() -> None:
    versions, fault = stack.examine()
    for package, version in versions.items():
        click.echo(f'ok  {package} {version}'.rstrip())
    if fault:
        raise click.ClickException(f'{fault.package}: {fault.cause}\nTo mend it, run: {fault.remedy}')


@plain_errors()
def report_config(config: Path, output: Path) -> None:
    from mmdet.registry import DATASETS
    from mmengine import Config
    from mmengine.registry import init_default_scope

    from afplugins.deploy.samples import draw_samples
    from afplugins.engine.preflight import preflight

    cfg = Config.fromfile(config)
    init_default_scope(cfg.get('default_scope', 'mmdet'))
    datasets = [
        DATASETS.build(loader.dataset) for loader in (cfg.train_dataloader, cfg.get('val_dataloader')) if loader
    ]
    report = preflight(cfg.model, datasets)
    if report.faults:
        raise click.ClickException(str(report))
    click.echo(report)
    draw_samples(datasets[0], output)
    click.echo(f'Drew training samples, as the model gets them, in {output}')


@click.command()
@click.argument('config', type=FILE, required=False)
@click.option('-o', '--output', type=OUTPUT_FOLDER, help='For the samples.  [default: work_dirs/CONFIG/samples]')
def doctor(config: Path | None, output: Path | None) -> None:
    """Check the stack, and CONFIG against its data; say how to mend each fault."""
    report_stack()
    if config:
        report_config(config, output or Path('work_dirs', config.stem, 'samples'))
