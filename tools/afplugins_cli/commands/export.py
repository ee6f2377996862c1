from pathlib import Path

import click

from afplugins_cli.guard import plain_errors
from afplugins_cli.parameters import FILE, OUTPUT_FILE


@click.command()
@click.argument('config', type=FILE)
@click.argument('checkpoint', type=FILE)
@click.option('-o', '--output', required=True, type=OUTPUT_FILE, help='A new .onnx file.')
@click.option('--int8', is_flag=True, help="Calibrate on the config's training images, and score on its test set.")
@plain_errors()
def export(config: Path, checkpoint: Path, output: Path, int8: bool) -> None:
    """Write an NMS-free detector as one ONNX graph, from image to boxes."""
    from afplugins.datasets.wrappers import image_paths
    from afplugins.deploy.loading import load_detector
    from afplugins.deploy.onnx_export import export_onnx
    from afplugins.deploy.quantization import quantize
    from afplugins.deploy.runtimes import ExportedDetector
    from afplugins.evaluation.scoring import headline, score

    if output.suffix != '.onnx':
        raise ValueError(f'The name must end in .onnx, which {output} does not.')
    model, scores = load_detector(config, checkpoint, 'cpu'), {}

    def to_int8(draft: Path) -> None:
        scores['float32'] = score(model, ExportedDetector(draft))
        quantize(draft, image_paths(model.cfg.train_dataloader.dataset))
        scores['int8'] = score(model, ExportedDetector(draft))

    export_onnx(model, output, to_int8 if int8 else None)
    for precision, metrics in scores.items():
        click.echo(f'AP in {precision:8}{headline(metrics):5.1f}')
    click.echo(f"Wrote {output}. Under ONNX Runtime, {'before int8, ' * int8}it gave PyTorch's detections.")
