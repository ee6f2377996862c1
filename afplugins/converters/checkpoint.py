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
    rules: key_rules.Rules
    configs: dict[int, str]  # by the number of stacks


class Converted(NamedTuple):
    weights: dict[str, Tensor]
    config: str  # the full path of the one that they fit
    num_classes: int


FORMATS = {
    'extremenet': Format(key_rules.SHARED, {2: 'extremenet/extremenet_hourglass104_250k_coco.py'}),
    'saccade': Format(key_rules.SHARED, {3: 'saccade/saccade_hourglass54_500k_coco.py'}),
    'squeeze': Format(key_rules.SQUEEZE, {2: 'squeeze/squeeze_fire-hourglass_500k_coco.py'}),
    'triplet': Format(
        key_rules.TRIPLET,
        {2: 'triplet/triplet_hourglass104_480k_coco.py', 1: 'triplet/triplet_hourglass52_480k_coco.py'},
    ),
}


def rename(key: str, rules: key_rules.Rules) -> str:
    for pattern, replacement in rules:
        key = re.sub(pattern, replacement, key)
    return key


def convert_state_dict(format_name: str, theirs: Mapping[str, Tensor]) -> Converted:
    """Rename the authors' weights. Every tensor of the model must be there, in its shape, and no other."""
    source = FORMATS[one_of('format', format_name, FORMATS)]
    if not isinstance(theirs, Mapping) or not all(isinstance(k, str) and torch.is_tensor(v) for k, v in theirs.items()):
        raise ValueError(f"This is not the authors' {format_name} format, which is a bare dictionary of tensors.")
    ours = {rename(key, source.rules): tensor for key, tensor in theirs.items()}
    if len(ours) < len(theirs):
        raise ValueError('Two tensors of the file stand for the same layer.')

    # Each stack's first heatmap, whose last bias has one entry a class.
    biases = [ours[key] for key in ours if re.fullmatch(r'bbox_head\.heatmaps\.\d+\.top(_left)?\.2\.bias', key)]
    config = config_path(source.configs.get(len(biases)) or source.configs[max(source.configs)])
    cfg = Config.fromfile(config).model
    if biases:
        cfg.bbox_head.num_classes = biases[0].numel()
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
