import json

import numpy as np
import pytest
import torch
from mmdet.registry import MODELS
from mmengine import Config

from afplugins.converters import convert_state_dict, key_rules
from afplugins.converters.checkpoint import rename
from afplugins.models.layers.pooling import CascadeCornerPoolBlock, CenterPoolBlock
from tests.helpers import seeded_tensor

NETWORKS = dict(
    extremenet='extremenet', saccade='saccade', squeeze='squeeze', centernet52='triplet', centernet104='triplet'
)


@pytest.mark.parametrize(
    ('rules', 'theirs', 'ours'),
    [
        ('SHARED', 'hg.hgs.2.low2.low1.0.skip.1.bias', 'backbone.hourglass_modules.2.low2.low1.0.downsample.1.bias'),
        ('SHARED', 'att_modules.1.0.0.conv.bias', 'bbox_head.attention.1.large.0.bias'),
        ('SHARED', 'br_offs.1.1.weight', 'bbox_head.offsets.1.bottom_right.2.weight'),
        ('SHARED', 'tl_modules.0.bn1.bias', 'bbox_head.pools.0.top_left.conv1.bn.bias'),
        ('SQUEEZE', 'hg.hgs.0.up1.1.conv_3x3.weight', 'backbone.hourglass_modules.0.up1.1.depthwise.weight'),
        ('SQUEEZE', 'hg.pre.2.conv1.weight', 'backbone.stem.2.0.conv1.weight'),
        ('TRIPLET', 'br_cnvs.0.look_conv2.bn.bias', 'bbox_head.pools.0.bottom_right.direction2_conv.inside.bn.bias'),
        ('TRIPLET', 'ct_cnvs.1.p1_conv1.bn.bias', 'bbox_head.pools.1.center.direction1_conv.bn.bias'),
    ],
)
def test_renaming(rules, theirs, ours):
    assert rename(f'module.{theirs}', getattr(key_rules, rules)) == ours


@pytest.mark.golden
@pytest.mark.parametrize('network', NETWORKS)
def test_golden_network(network, shared, golden):
    arrays = golden(f'net_{network}', grouped=False)
    salt, shapes = int(arrays.pop('salt')), json.loads((shared / 'golden' / f'keys_{network}.json').read_text())
    theirs = {key: seeded_tensor(key, shape, salt) for key, shape in shapes.items()}
    converted = convert_state_dict(NETWORKS[network], theirs)
    with torch.device('meta'):
        model = MODELS.build(Config.fromfile(converted.config).model).eval()
    model.load_state_dict(converted.weights, assign=True)

    # Each array is the output of one of the authors' modules, so it is that of the module it was renamed to.
    outputs = {}
    for name in arrays:
        layer = model.get_submodule(rename(f'module.{name}.', key_rules.SHARED)[:-1])
        layer.register_forward_hook(lambda _, inputs, output, name=name: outputs.update({name: output[0]}))
    image = torch.from_numpy(4 * np.random.RandomState(salt).random_sample((1, 3, 127, 255)) - 2).float()
    with torch.no_grad():
        returned = [maps for stacks in model(image) for stack in stacks for maps in stack]
    assert len(returned) == sum('cnvs' not in name for name in arrays)
    for name, expected in arrays.items():
        step = 32 if 'cnvs' in name else 9 if 'heats' in name else 1
        actual = outputs[name] if name.startswith('att') else outputs[name][::step, ::3, ::5]
        np.testing.assert_allclose(actual, expected, atol=1e-4 * np.abs(expected).max(), rtol=0)


@pytest.mark.golden
@pytest.mark.parametrize('name', ['cascade_tl', 'cascade_br', 'center'])
@pytest.mark.parametrize('small', [True, False])
def test_golden_pooling_blocks(name, small, golden):
    arrays = golden('pooling', grouped=False)
    if small:
        prefix, name_of_output = f'small_{name}.w.', f'small_{name}.out'
        weights = {key: torch.from_numpy(array) for key, array in arrays.items() if key.startswith(prefix)}
    else:
        prefix, name_of_output, shapes = f'{name}.', f'{name}.out', json.loads(arrays['keys_json'].item())
        weights = {
            key: seeded_tensor(key, shapes[key], int(arrays['salt'])) for key in shapes if key.startswith(prefix)
        }
    widths = arrays['x'].shape[1], len(weights[f'{prefix}p1_conv1.bn.bias'])
    directions = dict(cascade_tl=('top', 'left'), cascade_br=('bottom', 'right')).get(name)
    block = CascadeCornerPoolBlock(*widths, directions) if directions else CenterPoolBlock(*widths)
    owner = f'module.{name[-2:] if directions else "ct"}_cnvs.0.'
    block.load_state_dict(
        {
            rename(key.replace(prefix, owner), key_rules.TRIPLET).split('.', 4)[4]: value
            for key, value in weights.items()
        }
    )
    with torch.no_grad():
        np.testing.assert_allclose(block.eval()(torch.from_numpy(arrays['x'])), arrays[name_of_output], atol=1e-5)
