from pathlib import Path
from typing import Any

import click

from afplugins_cli.guard import plain_errors
from afplugins_cli.parameters import FILE, OUTPUT_FOLDER, PRECISION, device_option


@click.command()
@click.argument('model', type=FILE, metavar='(CONFIG CHECKPOINT | FILE.onnx)')
@click.argument('inputs', nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option('-o', '--output', required=True, type=OUTPUT_FOLDER, help='A folder.')
@click.option('--score-thr', type=click.FloatRange(0, 1), default=0.3, show_default=True)
@click.option('--batch-size', type=click.IntRange(min=1), default=4, show_default=True)
@click.option('--precision', type=PRECISION, default='auto')
@device_option
@click.option('--runtime', type=click.Choice(['onnxruntime', 'openvino']), help='For ONNX.  [default: onnxruntime]')
@click.option(
    '--heatmaps', is_flag=True, help="Also draw a keypoint detector's heatmaps, or Saccade's attention and crops."
)
@plain_errors()
def predict(
    model: Path,
    inputs: tuple[Path, ...],
    output: Path,
    score_thr: float,
    batch_size: int,
    precision: Any,
    device: str | None,
    runtime: str | None,
    heatmaps: bool,
) -> None:
    """Detect objects in images, videos and folders; write a drawing and a JSON file for each."""
    from afplugins.deploy.image_files import count_skipped, plan_outputs
    from afplugins.deploy.predictor import Predictor
    from afplugins.deploy.runtimes import ExportedDetector
    from afplugins.deploy.torch_detector import TorchDetector

    detector: Any
    if model.suffix.lower() == '.onnx':
        if device not in (None, 'cpu'):
            raise click.UsageError('An ONNX file runs on the CPU here.')
        jobs = plan_outputs(inputs, output)
        detector = ExportedDetector(model, runtime or 'onnxruntime', precision)
    elif runtime or len(inputs) < 2:
        raise click.UsageError('A config needs a checkpoint and an input after it, and takes no --runtime.')
    else:
        jobs = plan_outputs(inputs[1:], output)
        detector = TorchDetector.load(model, inputs[0], device, precision)
    failures = Predictor(detector, score_thr, batch_size, heatmaps).write_all(jobs)
    click.echo(f'Wrote the results for {len(jobs) - len(failures)} of {len(jobs)} files to {output}')
    if skipped := count_skipped(inputs, output):
        click.echo('Skipped, as no known image or video: ' + ', '.join(f'{n} {kind}' for kind, n in skipped.items()))
    if failures:
        raise click.ClickException('\n'.join(['Some files could not be processed:', *failures]))
