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
from afplugins.converters.formats import FORMATS
from afplugins.engine.safe_loading import read_checkpoint
from afplugins.options import one_of
from afplugins.paths import config_path


class Converted(NamedTuple):
    weights: dict[str, Tensor]
    config: str  # the full path of the one that they fit
    num_classes: int


def rename(key: str, rules: key_rules.Rules) -> str:
    for pattern, replacement in rules:
        key = re.sub(pattern, replacement, key)
    return key


def convert_state_dict(format_name: str, theirs: Mapping[str, Tensor]) -> Converted:
    """Rename the authors' weights. Every tensor of the model must be there, in its shape, and no other."""
    source = FORMATS[one_of('format', format_name, FORMATS)](theirs)
    ours = {rename(key, source.rules): tensor for key, tensor in source.weights.items()}
    if len(ours) < len(source.weights):
        raise ValueError('Two tensors of the file stand for the same layer.')

    config = config_path(source.config)
    cfg = Config.fromfile(config).model
    cfg.bbox_head.num_classes = source.num_classes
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
    return Converted(ours, config, cfg.bbox_head.num_classes)


def convert_checkpoint(format_name: str, source: Path, target: Path) -> Converted:
    """Write a checkpoint that mmdet loads. Weights for 80 classes get COCO's class names."""
    if target.exists():
        raise FileExistsError(f'{target} exists already. Name another file.')
    converted = convert_state_dict(format_name, read_checkpoint(source))
    is_coco = converted.num_classes == len(CocoDataset.METAINFO['classes'])
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f'{target.name}.partial')
    torch.save(
        dict(state_dict=converted.weights, meta=dict(dataset_meta=CocoDataset.METAINFO) if is_coco else {}), partial
    )
    partial.replace(target)
    return converted
