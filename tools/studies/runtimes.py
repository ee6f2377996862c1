import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from mmdet.models import BaseDetector

from afplugins import accelerate
from afplugins.datasets.wrappers import image_paths
from afplugins.deploy.loading import load_detector
from afplugins.deploy.onnx_export import export_onnx
from afplugins.deploy.quantization import quantize
from afplugins.deploy.runtimes import ExportedDetector
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.evaluation.scoring import Detector
from afplugins_cli.parameters import FILE
from studies.common import timed_score


@click.command()
@click.argument('config', type=FILE)
@click.argument('checkpoint', type=FILE)
@click.option('--compile', 'with_compile', is_flag=True, help='Also torch.compile; for images of one size.')
def runtimes(config: Path, checkpoint: Path, with_compile: bool) -> None:
    """AP and time of one NMS-free model under each runtime, on the CPU."""
    model = load_detector(config, checkpoint, 'cpu')
    _report('PyTorch, float32', model, TorchDetector(model))
    _report('PyTorch, `accelerate`', model, TorchDetector.load(config, checkpoint, 'cpu'))
    with TemporaryDirectory() as folder:
        export_onnx(model, plain := Path(folder, 'plain.onnx'))
        shutil.copy(plain, int8 := Path(folder, 'int8.onnx'))
        quantize(int8, image_paths(model.cfg.train_dataloader.dataset))
        for name, *arguments in (
            ('ONNX Runtime, float32', plain, 'onnxruntime', 'auto'),
            ('ONNX Runtime, int8', int8, 'onnxruntime', 'auto'),
            ('OpenVINO, float32', plain, 'openvino', 'float32'),
            ('OpenVINO, auto', plain, 'openvino', 'auto'),
            ('OpenVINO, int8', int8, 'openvino', 'auto'),
        ):
            _report(name, model, ExportedDetector(*arguments))  # type: ignore[arg-type]
    if with_compile:
        start = time.perf_counter()
        _report('`torch.compile`', model, TorchDetector(accelerate(model, compile=True)))
        click.echo(f'torch.compile and its scoring took {time.perf_counter() - start:.0f} s')


def _report(name: str, model: BaseDetector, detect: Detector) -> None:
    metrics, milliseconds = timed_score(model, detect)
    click.echo(f'| {name} | {metrics["bbox_mAP"]:.1f} | {milliseconds:.1f} |')
