"""The key list is built here from the layout of the authors' modules."""

import pytest
import torch

from afplugins.converters import convert_state_dict
from tests.converters.test_onenet_checkpoint import conv, norm


def darknet53(num_classes):
    layers = [('backbone.backbone.stem.0', 32, 3, 3)]  # name, widths out and in, kernel
    for stage, blocks in enumerate((1, 2, 8, 8, 4), start=1):
        name, first, width = 'backbone.backbone.' + ('stem' if stage == 1 else f'dark{stage}'), stage == 1, 32 << stage
        layers.append((f'{name}.{first:d}', width, width // 2, 3))
        for block in range(first + 1, first + 1 + blocks):
            layers += [
                (f'{name}.{block}.layer1', width // 2, width, 1),
                (f'{name}.{block}.layer2', width, width // 2, 3),
            ]
    narrow, wide = (512, 1024, 1), (1024, 512, 3)
    spp = {'5': narrow, '6': wide, '7.conv1': narrow, '7.conv2': (512, 2048, 1), '8': wide, '9': narrow}
    layers += [(f'backbone.backbone.dark5.{name}', *shape) for name, shape in spp.items()]
    for name, width in (('backbone.out1', 256), ('backbone.out2', 128)):
        layers += [(f'{name}_cbl', width, 2 * width, 1), (f'{name}.0', width, 3 * width, 1)]
        layers += [(f'{name}.{index}', 2 * width, width, 3) for index in (1, 3)]
        layers += [(f'{name}.{index}', width, 2 * width, 1) for index in (2, 4)]
    shapes = {}
    for level in range(3):
        layers.append((f'head.stems.{level}', 256, 128 << level, 1))
        layers += [(f'head.{tower}_convs.{level}.{index}', 256, 256, 3) for tower in ('cls', 'reg') for index in (0, 1)]
        for name, width in dict(cls=num_classes, reg=4, obj=1).items():
            shapes |= conv(f'head.{name}_preds.{level}', width, 256, 1)
    for name, *shape in layers:
        shapes |= conv(f'{name}.conv', *shape, bias=False) | norm(f'{name}.bn', shape[0])
    return {key: torch.tensor(float(index)).expand(shape) for index, (key, shape) in enumerate(shapes.items())}


def test_every_tensor_finds_its_layer():
    theirs = darknet53(5)
    converted = convert_state_dict('yolox', dict(model=theirs, start_epoch=300))
    assert converted.num_classes == 5
    for ours, key in {
        'backbone.conv_res_block4.res7.conv2': 'backbone.backbone.dark4.8.layer2',
        'neck.detect1.conv4': 'backbone.backbone.dark5.8',
        'neck.detect2.conv5': 'backbone.out1.4',
        'bbox_head.multi_level_reg_convs.2.1': 'head.reg_convs.2.1',
    }.items():
        assert converted.weights[f'{ours}.conv.weight'] is theirs[f'{key}.conv.weight']


def test_a_csp_model_is_named():
    with pytest.raises(ValueError, match='CSP backbone'):
        convert_state_dict('yolox', {'backbone.backbone.stem.conv.conv.weight': torch.zeros(1)})
