"""The key lists are built here from the layout of the authors' modules."""

import pytest
import torch

from afplugins.converters import convert_state_dict

NORM = ('weight', 'bias', 'running_mean', 'running_var')


def conv(name, out, into, kernel, bias=True):
    return {f'{name}.weight': (out, into, kernel, kernel)} | ({f'{name}.bias': (out,)} if bias else {})


def norm(name, width, fields=NORM):
    return {f'{name}.{field}': (width,) for field in fields}


def resnet(prefix, depth):
    def layer(name, out, into, kernel):
        return conv(prefix + name, out, into, kernel, bias=False) | norm(f'{prefix}{name}.norm', out)

    shapes, into = layer('stem.conv1', 64, 3, 7), 64
    for stage, blocks in enumerate((2, 2, 2, 2) if depth == 18 else (3, 4, 6, 3)):
        width = 64 * 2**stage
        steps = [(width, 3)] * 2 if depth == 18 else [(width, 1), (width, 3), (4 * width, 1)]
        for block in range(blocks):
            if into != steps[-1][0]:
                shapes |= layer(f'res{stage + 2}.{block}.shortcut', steps[-1][0], into, 1)
            for number, (out, kernel) in enumerate(steps, start=1):
                shapes, into = shapes | layer(f'res{stage + 2}.{block}.conv{number}', out, into, kernel), out
    return shapes


def center(depth, deformable):
    shapes, into = resnet('backbone.', depth), 512 if depth == 18 else 2048
    for stage, (out, skipped) in enumerate(zip((256, 128, 64), (into // 2, into // 4, into // 8)), start=1):
        name = f'head.deconv.deconv{stage}'
        if deformable:
            shapes |= conv(f'{name}.dcn', out, into, 3, False) | conv(f'{name}.dcn_offset', 27, into, 3)
        else:
            shapes |= conv(f'{name}.conv', out, into, 3)
        shapes |= norm(f'{name}.{"dcn_bn" if deformable else "bn"}', out) | norm(f'{name}.up_bn', out)
        shapes |= conv(f'{name}.up_sample', out, out, 4, False) | conv(
            f'head.deconv.lateral_conv{stage}', out, skipped, 1
        )
        into = out
    for name, out in (('deconv.output_conv', 64), ('feat1', 64), ('cls_score', 5), ('ltrb_pred', 4)):
        shapes |= conv(f'head.{name}', out, 64, 3)
    return shapes


def pyramid(anchors):
    shapes = resnet('backbone.bottom_up.', 50)
    for level in (3, 4, 5):
        shapes |= conv(f'backbone.fpn_lateral{level}', 256, 64 * 2**level, 1) | conv(
            f'backbone.fpn_output{level}', 256, 256, 3
        )
    shapes |= conv('backbone.top_block.p6', 256, 2048, 3) | conv('backbone.top_block.p7', 256, 256, 3)
    for tower in ('head.cls_conv_module', 'head.reg_conv_module'):
        for block in range(4):
            shapes |= conv(f'{tower}.{block * (2 if anchors else 3)}', 256, 256, 3, False)
            shapes |= {} if anchors else norm(f'{tower}.{3 * block + 1}', 256, NORM[:2])
    if anchors:
        shapes |= {f'head.anchor_generator.cell_anchors.{level}': (9, 4) for level in range(5)}
        return shapes | conv('head.cls_score', 45, 256, 3) | conv('head.bbox_pred', 36, 256, 3)
    shapes |= {f'head.scales.{level}.scale': (1,) for level in range(5)}
    return shapes | conv('head.cls_score', 5, 256, 3) | conv('head.ltrb_pred', 4, 256, 3)


@pytest.mark.parametrize(
    ('shapes', 'name', 'theirs', 'ours'),
    [
        (center(18, False), 'center_r18', 'head.deconv.deconv2.up_bn.bias', 'neck.deconv_layers.3.bn.bias'),
        (center(50, True), 'center_r50-dcn', 'head.deconv.deconv3.dcn.weight', 'neck.deconv_layers.4.conv.weight'),
        (pyramid(False), 'fcos_r50_fpn', 'head.reg_conv_module.7.bias', 'bbox_head.reg_convs.2.gn.bias'),
        (pyramid(True), 'retina_r50_fpn', 'head.cls_conv_module.6.weight', 'bbox_head.cls_convs.3.conv.weight'),
    ],
)
def test_each_network_is_recognised_and_every_tensor_finds_its_place(shapes, name, theirs, ours):
    weights = {key: torch.empty(shape, device='meta') for key, shape in shapes.items()}
    converted = convert_state_dict('onenet', dict(model=weights, iteration=7))
    assert (converted.config.split('/')[-1], converted.num_classes) == (f'onenet-{name}_270k_coco.py', 5)
    assert converted.weights[ours] is weights[theirs]
    del weights[theirs.replace('dcn.weight', 'dcn_bn.weight')]
    with pytest.raises(ValueError, match='1 missing'):
        convert_state_dict('onenet', dict(model=weights))
