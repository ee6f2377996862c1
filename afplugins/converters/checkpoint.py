import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from mmdet.datasets import CocoDataset
from mmdet.registry import MODELS
from mmengine import Config
from mmengine.registry import DefaultScope
from torch import Tensor

from afplugins.converters import key_rules
from afplugins.engine.safe_loading import read_checkpoint
from afplugins.options import one_of
from afplugins.paths import config_path


class Format(NamedTuple):
    config: str  # of the model that the converted weights fit
    rules: key_rules.Rules
    class_bias: str  # our key of a tensor with one entry a class


FORMATS = {
    'extremenet': Format(
        'extremenet/extremenet_hourglass104_250k_coco.py',
        key_rules.EXTREMENET,
        'bbox_head.heatmaps.0.center.2.bias',
    ),
}


def convert_state_dict(format_name: str, theirs: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Rename the authors' weights. Every tensor of the model must be there, in its shape, and no other."""
    source = FORMATS[one_of('format', format_name, FORMATS)]
    if not isinstance(theirs, Mapping) or not all(isinstance(k, str) and torch.is_tensor(v) for k, v in theirs.items()):
        raise ValueError(f"This is not the authors' {format_name} format, which is a bare dictionary of tensors.")
    ours = {}
    for key, tensor in theirs.items():
        for pattern, replacement in source.rules:
            key = re.sub(pattern, replacement, key)
        if key in ours:
            raise ValueError(f'Two tensors of the file would both become {key}.')
        ours[key] = tensor

    cfg = Config.fromfile(config_path(source.config)).model
    if source.class_bias in ours:
        cfg.bbox_head.num_classes = ours[source.class_bias].numel()
    with DefaultScope.overwrite_default_scope('mmdet'), torch.device('meta'):
        expected = MODELS.build(cfg).state_dict()
    # PyTorch had no such counters when the authors trained.
    ours = {**{key: torch.tensor(0) for key in expected if key.endswith('num_batches_tracked')}, **ours}
    faults = {
        'missing': expected.keys() - ours.keys(),
        'unexpected': ours.keys() - expected.keys(),
        'of another shape': {key for key in ours.keys() & expected.keys() if ours[key].shape != expected[key].shape},
    }
    if summary := [f'{len(keys)} {fault}, such as {min(keys)}' for fault, keys in faults.items() if keys]:
        raise ValueError(f'The tensors do not fit {format_name}: {"; ".join(summary)}.')
    return ours


def convert_checkpoint(format_name: str, source: Path, target: Path) -> None:
    """Write a checkpoint that mmdet loads. Weights for 80 classes get COCO's class names."""
    if target.exists():
        raise FileExistsError(f'{target} exists already. Name another file.')
    weights = convert_state_dict(format_name, read_checkpoint(source))
    is_coco = len(weights[FORMATS[format_name].class_bias]) == len(CocoDataset.METAINFO['classes'])
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f'{target.name}.partial')
    torch.save(dict(state_dict=weights, meta=dict(dataset_meta=CocoDataset.METAINFO) if is_coco else {}), partial)
    partial.replace(target)
