from pathlib import Path

import click

from afplugins_cli.guard import plain_errors

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument('config', type=FILE)
@click.argument('checkpoint', type=FILE)
@click.argument('inputs', nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option('-o', '--output', required=True, type=click.Path(file_okay=False, path_type=Path), help='A folder.')
@click.option('--score-thr', type=click.FloatRange(0, 1), default=0.3, show_default=True)
@click.option('--precision', type=click.Choice(['auto', 'float32', 'bfloat16', 'float16']), default='auto')
@click.option('--device', help='Such as cpu or cuda:0.  [default: a GPU if there is one]')
@click.option(
    '--heatmaps', is_flag=True, help="Also draw a keypoint detector's heatmaps, or Saccade's attention and crops."
)
@plain_errors()
def predict(
    config: Path,
    checkpoint: Path,
    inputs: tuple[Path, ...],
    output: Path,
    score_thr: float,
    precision: str,
    device: str | None,
    heatmaps: bool,
) -> None:
    """Detect objects in image files and folders; write a picture and a JSON file for each."""
    from afplugins.deploy.image_files import plan_outputs
    from afplugins.deploy.predictor import Predictor

    jobs = plan_outputs(inputs, output)
    failures = Predictor(config, checkpoint, device, precision, heatmaps).write_all(jobs, score_thr)
    click.echo(f'Wrote the results for {len(jobs) - len(failures)} of {len(jobs)} images to {output}')
    if failures:
        raise click.ClickException('\n'.join(['Some images could not be processed:', *failures]))
