"""Run an exported file. Both runtimes report usage to their makers by default, so they are imported only here."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import torch
from mmdet.structures import DetDataSample

from afplugins.models import Detections
from afplugins.options import one_of

Session = Callable[[np.ndarray], Sequence[np.ndarray]]


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional package with its telemetry off."""
    os.environ.setdefault('ORT_DISABLE_TELEMETRY', '1')
    sys.modules.setdefault('openvino_telemetry', None)  # type: ignore[arg-type]  # OpenVINO then uses a stub
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(f"{error.name} is missing. Install it with: pip install 'afplugins[{extra}]'") from error


def _onnxruntime(file: Path, precision: str) -> Session:
    one_of('precision', precision, ('auto', 'float32'))
    runtime = import_extra('onnxruntime', 'onnx')
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = runtime.InferenceSession(file, options, providers=['CPUExecutionProvider'])
    return lambda images: session.run(None, dict(images=images))


def _openvino(file: Path, precision: str) -> Session:
    options = dict(INFERENCE_NUM_THREADS=str(torch.get_num_threads()))
    if precision != 'auto':
        options['INFERENCE_PRECISION_HINT'] = dict(float32='f32', bfloat16='bf16', float16='f16')[precision]
    compiled = import_extra('openvino', 'openvino').Core().compile_model(file, 'CPU', options)
    return lambda images: compiled(images).to_tuple()


RUNTIMES = dict(onnxruntime=_onnxruntime, openvino=_openvino)


class ExportedDetector:
    """A file of ``export_onnx``, on the CPU."""

    def __init__(self, file: Path, runtime: str = 'onnxruntime', precision: str = 'auto') -> None:
        onnx = import_extra('onnx', 'onnx')
        try:
            metadata = {entry.key: entry.value for entry in onnx.load(file, 'protobuf', False).metadata_props}
            self.classes = json.loads(metadata['classes'])
        except (import_module('google.protobuf.message').DecodeError, KeyError) as error:
            raise ValueError(f'{file} is damaged, or was not written by `afplugins export`.') from error
        self.session = RUNTIMES[one_of('runtime', runtime, RUNTIMES)](file, precision)

    def run(self, images: np.ndarray) -> Detections:
        """The graph itself: (B, H, W, 3) RGB bytes in."""
        return Detections(*map(torch.from_numpy, self.session(np.ascontiguousarray(images))))

    def __call__(self, images: Sequence[np.ndarray]) -> list[DetDataSample]:
        """BGR images of one size."""
        return [DetDataSample(pred_instances=found) for found in self.run(np.stack(images)[..., ::-1]).to_instances()]
