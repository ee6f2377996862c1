"""Tell from an author's checkpoint which of our configs it is meant for."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from afplugins.converters import key_rules


class Source(NamedTuple):
    weights: Mapping[str, Tensor]  # under the authors' names
    rules: key_rules.Rules
    config: str
    num_classes: int


def _tensors(content: Any, expected: str) -> Mapping[str, Tensor]:
    if isinstance(content, Mapping) and all(isinstance(k, str) and torch.is_tensor(v) for k, v in content.items()):
        return content
    raise ValueError(f"This is not the authors' format, which is {expected}.")


def _keypoints(rules: key_rules.Rules, configs_by_stacks: dict[int, str], content: Any) -> Source:
    weights = _tensors(content, 'a bare dictionary of tensors')
    # Each stack's first heatmap, whose last bias has one entry a class.
    biases = [weights[key] for key in weights if re.fullmatch(r'(module\.)?tl?_heats\.\d+\.1\.bias', key)]
    config = configs_by_stacks.get(len(biases)) or configs_by_stacks[max(configs_by_stacks)]
    return Source(weights, rules, config, biases[0].numel() if biases else 80)


def _model_entry(content: Any) -> Mapping[str, Tensor]:
    return _tensors(content.get('model', content) if isinstance(content, Mapping) else None, "tensors under 'model'")


def _yolox(content: Any) -> Source:
    weights = _model_entry(content)
    if any('.stem.conv.' in key for key in weights):
        raise ValueError('This YOLOX has a CSP backbone. Only YOLOX-DarkNet53 converts; mmdet publishes the others.')
    num_classes = len(weights.get('head.cls_preds.0.bias', range(80)))
    return Source(weights, key_rules.YOLOX, 'yolox/yolox-darknet53_300e_coco.py', num_classes)


def _onenet(content: Any) -> Source:
    weights = _model_entry(content)
    # mmdet computes the anchors, and keeps a scale as a number.
    weights = {
        key: tensor.squeeze() if key.endswith('.scale') else tensor
        for key, tensor in weights.items()
        if 'anchor_generator' not in key
    }
    rows = len(weights.get('head.cls_score.bias', range(720)))
    if 'head.bbox_pred.bias' in weights:
        return Source(weights, key_rules.ONENET_ANCHORS, 'onenet/onenet-retina_r50_fpn_270k_coco.py', rows // 9)
    name = 'fcos_r50_fpn'
    if 'head.feat1.bias' in weights:
        depth = 50 if 'backbone.res2.0.conv3.weight' in weights else 18
        name = f'center_r{depth}' + '-dcn' * ('head.deconv.deconv1.dcn.weight' in weights)
    return Source(weights, key_rules.ONENET_POINTS, f'onenet/onenet-{name}_270k_coco.py', rows)


FORMATS: dict[str, Callable[[Any], Source]] = {
    'extremenet': partial(_keypoints, key_rules.SHARED, {2: 'extremenet/extremenet_hourglass104_250k_coco.py'}),
    'onenet': _onenet,
    'saccade': partial(_keypoints, key_rules.SHARED, {3: 'saccade/saccade_hourglass54_500k_coco.py'}),
    'squeeze': partial(_keypoints, key_rules.SQUEEZE, {2: 'squeeze/squeeze_fire-hourglass_500k_coco.py'}),
    'triplet': partial(
        _keypoints,
        key_rules.TRIPLET,
        {2: 'triplet/triplet_hourglass104_480k_coco.py', 1: 'triplet/triplet_hourglass52_480k_coco.py'},
    ),
    'yolox': _yolox,
}
