"""Write an NMS-free detector as one ONNX graph, and prove that the file computes what PyTorch does."""

import copy
import json
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch
import torch.nn.functional as F
from mmcv.ops import DeformConv2d, ModulatedDeformConv2d
from mmdet.models import BaseDetector
from mmengine.utils import mkdir_or_exist
from torch import Tensor

from afplugins.deploy.graph import ImageToBoxes
from afplugins.deploy.runtimes import ExportedDetector, import_extra
from afplugins.models import Detections

OPSET = 17
TRACED_SHAPE = (2, 480, 640)
CHECKED_SHAPES = ((1, 333, 500), (3, 420, 190))  # unlike the traced one, so that a size fixed by mistake shows


def export_onnx(model: BaseDetector, output: Path, refine: Callable[[Path], None] | None = None) -> None:
    """``model`` has a ``cfg`` and a ``dataset_meta``. Nothing appears at ``output`` unless the check passes.

    ``refine`` may rewrite the checked file before it takes its name.
    """
    if output.exists():
        raise FileExistsError(f'{output} exists already. Name another file.')
    graph = ImageToBoxes(copy.deepcopy(model).cpu()).eval().requires_grad_(False)
    for name, layer in model.named_modules():
        if isinstance(layer, DeformConv2d | ModulatedDeformConv2d):
            raise ValueError(f"{name} is mmcv's deformable convolution, which has no export to standard ONNX.")
    mkdir_or_exist(output.parent)
    with TemporaryDirectory(dir=output.parent) as folder:
        draft = Path(folder, output.name)
        _write(graph, draft, list(model.dataset_meta['classes']))
        exported = ExportedDetector(draft)
        for shape in CHECKED_SHAPES:
            images = _blotches(*shape)
            require_same_detections(graph(images), exported.run(images.numpy()))
        if refine:
            refine(draft)
        draft.rename(output)


def _write(graph: ImageToBoxes, file: Path, classes: list[str]) -> None:
    onnx = import_extra('onnx', 'onnx')
    axes = dict.fromkeys(Detections._fields, {0: 'batch'}) | dict(images={0: 'batch', 1: 'height', 2: 'width'})  # noqa: RUF024
    with warnings.catch_warnings(), patch.object(Tensor, 'sigmoid', _exact_sigmoid):
        warnings.simplefilter('ignore')  # the tracer's doubts are settled by the check
        try:
            # The tracer takes seconds and follows mmdet's code as it is written.
            torch.onnx.export(
                graph,
                (_blotches(*TRACED_SHAPE),),
                file,
                input_names=['images'],
                output_names=list(Detections._fields),
                dynamic_axes=axes,
                opset_version=OPSET,
                dynamo=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise ValueError(f'This model has no export to ONNX: {str(error)[:400]}') from error
    proto = onnx.load(file, 'protobuf')
    if custom := {f'{node.domain}::{node.op_type}' for node in proto.graph.node if node.domain}:
        raise ValueError(f'This model needs operators outside standard ONNX: {sorted(custom)}')
    onnx.helper.set_model_props(proto, dict(classes=json.dumps(classes)))
    onnx.save(proto, file, 'protobuf')


def _exact_sigmoid(logits: Tensor) -> Tensor:
    """For scores, whose ratios the selectors read. ONNX Runtime's Sigmoid is 16% off at a logit of -14."""
    return (1 + (-logits).exp()).reciprocal()


def _blotches(count: int, height: int, width: int) -> Tensor:
    """Seeded RGB images with structure at several scales, and no flat area in which scores would tie."""
    rng = torch.Generator().manual_seed(0)
    layers = [torch.rand(count, 3, cells, cells, generator=rng) for cells in (4, 16, 128)]
    images = torch.stack([F.interpolate(layer, (height, width)) for layer in layers]).mean(dim=0)
    return (255 * images).byte().permute(0, 2, 3, 1).contiguous()


def require_same_detections(expected: Detections, actual: Detections) -> None:
    """Rows must agree to 0.1 pixel and 0.1% of the score, in any order. A tie at a cut may swap one in twenty."""
    if [field.shape for field in expected] != [field.shape for field in actual]:
        raise ValueError('The ONNX graph gives results of another shape than PyTorch, so it was not kept.')
    same_score = torch.isclose(expected.scores[..., None], actual.scores[:, None], rtol=1e-3, atol=1e-6)
    same_box = torch.cdist(expected.boxes, actual.boxes, p=torch.inf) <= 0.1
    same_box &= expected.labels[..., None] == actual.labels[:, None]
    tied_with_last = torch.isclose(expected.scores, expected.scores[:, -1:], rtol=1e-4, atol=0)
    tied_with_last &= expected.scores > 0  # rows that a threshold cut still have their boxes
    share = (same_score & (same_box | tied_with_last[..., None])).any(dim=-1).float().mean(dim=1).min()
    if share < 0.95:
        raise ValueError(f"The ONNX graph gives only {share:.0%} of PyTorch's detections, so it was not kept.")
