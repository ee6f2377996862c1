"""Turn an exported file's backbone to int8, with standard quantise and dequantise nodes."""

import random
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import mmcv

from afplugins.deploy.runtimes import import_extra

NUM_CALIBRATION_IMAGES = 32


def quantize(file: Path, images: Sequence[str]) -> None:
    """Rewrite the file, with ranges taken from a seeded sample of the image files.

    The neck and head stay in floating point: the selector tells neighbours apart by small differences.
    """
    onnx, tools = import_extra('onnx', 'onnx'), import_extra('onnxruntime.quantization', 'onnx')
    sample = random.Random(0).sample(list(images), min(len(images), NUM_CALIBRATION_IMAGES))
    feeds = (dict(images=mmcv.imread(path, channel_order='rgb')[None]) for path in sample)
    nodes = [
        node.name
        for node in onnx.load(file, 'protobuf').graph.node
        if node.name.startswith('/backbone/') and node.op_type in ('Conv', 'Relu', 'Add', 'MaxPool')
    ]
    tools.quantize_static(
        file,
        file,
        SimpleNamespace(get_next=lambda: next(feeds, None)),
        nodes_to_quantize=nodes,
        per_channel=True,
        activation_type=tools.QuantType.QUInt8,
        # Seven bits for weights: with eight, CPUs without VNNI overflow.
        reduce_range=True,
        extra_options=dict(CalibMovingAverage=True),  # the mean of the images' extremes, not the one largest
    )
