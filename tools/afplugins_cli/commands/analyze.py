from pathlib import Path
from typing import Any

import click

from afplugins_cli.guard import plain_errors
from afplugins_cli.parameters import FILE, OUTPUT_FOLDER, PRECISION, device_option


@click.command()
@click.argument('config', type=FILE)
@click.argument('checkpoint', type=FILE)
@click.option('-o', '--output', required=True, type=OUTPUT_FOLDER, help='A folder.')
@click.option('--worst', type=click.IntRange(min=0), default=8, show_default=True, help='How many images to draw.')
@click.option('--precision', type=PRECISION, default='float32')
@device_option
@plain_errors()
def analyze(config: Path, checkpoint: Path, output: Path, worst: int, precision: Any, device: str | None) -> None:
    """Show how far a detector needs NMS: AP with and without, duplicates, score gaps."""
    from afplugins import analysis
    from afplugins.deploy.torch_detector import TorchDetector
    from afplugins.evaluation.scoring import headline

    summary = analysis.analyze(TorchDetector.load(config, checkpoint, device, precision).model, output, worst)
    for name in (analysis.WITH, analysis.WITHOUT):
        click.echo(f'AP {name:13}{headline(summary[name]):6.1f}')
    click.echo(f'duplicate rate  {summary["duplicate_rate"]:6.1%}\nmean score gap  {summary["score_gap"]:6.2f}')
    click.echo(f'Wrote the pictures and summary.json to {output}')
