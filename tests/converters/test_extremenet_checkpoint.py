import pytest
import torch
from click.testing import CliRunner

import afplugins
from afplugins.converters import FORMATS, checkpoint
from afplugins.deploy.loading import load_detector
from afplugins_cli.main import main

KINDS = ('t', 'l', 'b', 'r', 'ct')
TINY = """
_base_ = {base!r}
model = dict(
    backbone=dict(downsample_times=1, stage_channels=[4, 4], stage_blocks=[1, 1], feat_channel=4),
    bbox_head=dict(in_channels=4, feat_channels=4),
)
"""


@pytest.fixture
def tiny_file(tmp_path, monkeypatch):
    """The authors' names for a one-level hourglass of width 4, which the converter is made to expect."""
    config = tmp_path / 'tiny.py'
    config.write_text(TINY.format(base=afplugins.config_path(FORMATS['extremenet']({}).config)))
    monkeypatch.setattr(checkpoint, 'config_path', lambda _: config)
    shapes = {}

    def conv_bn(conv, norm, shape):
        shapes[f'{conv}.weight'] = shape
        shapes.update({f'{norm}.{name}': shape[:1] for name in ('weight', 'bias', 'running_mean', 'running_var')})

    def residual(name, width=4, strided=False):
        conv_bn(f'{name}.conv1', f'{name}.bn1', (4, width, 3, 3))
        conv_bn(f'{name}.conv2', f'{name}.bn2', (4, 4, 3, 3))
        if strided:
            conv_bn(f'{name}.skip.0', f'{name}.skip.1', (4, width, 1, 1))

    conv_bn('pre.0.conv', 'pre.0.bn', (2, 3, 7, 7))
    residual('pre.1', 2, strided=True)
    residual('inters.0')
    for name in ('inters_.0', 'cnvs_.0'):
        conv_bn(f'{name}.0', f'{name}.1', (4, 4, 1, 1))
    for stack in (0, 1):
        conv_bn(f'cnvs.{stack}.conv', f'cnvs.{stack}.bn', (4, 4, 3, 3))
        for part in ('up1', 'low1', 'low2', 'low3'):
            residual(f'kps.{stack}.{part}.0', strided=part == 'low1')
        for head in [f'{kind}_heats' for kind in KINDS] + [f'{kind}_regrs' for kind in 'tlbr']:
            width = 80 if 'heats' in head else 2
            layers = {
                '0.conv.weight': (4, 4, 3, 3),
                '0.conv.bias': (4,),
                '1.weight': (width, 4, 1, 1),
                '1.bias': (width,),
            }
            shapes.update({f'{head}.{stack}.{name}': shape for name, shape in layers.items()})
    return {f'module.{key}': torch.rand(shape) for key, shape in shapes.items()}


def convert(tmp_path, content):
    torch.save(content, tmp_path / 'theirs.pkl', _use_new_zipfile_serialization=False)  # as PyTorch wrote in 2018
    return CliRunner().invoke(
        main, ['convert', 'extremenet', str(tmp_path / 'theirs.pkl'), '-o', str(tmp_path / 'ours.pth')]
    )


def test_the_command_writes_a_checkpoint_that_loads_and_never_overwrites(tiny_file, tmp_path):
    assert convert(tmp_path, tiny_file).exit_code == 0
    model = load_detector(tmp_path / 'tiny.py', tmp_path / 'ours.pth', 'cpu')
    assert torch.equal(model.bbox_head.offsets[1]['left'][2].weight, tiny_file['module.l_regrs.1.1.weight'])
    assert torch.equal(model.backbone.remap_convs[0].bn.bias, tiny_file['module.cnvs_.0.1.bias'])
    assert model.dataset_meta['classes'][0] == 'person'
    assert 'exists already' in convert(tmp_path, tiny_file).output


@pytest.mark.parametrize(
    ('change', 'message'),
    [
        (lambda weights: weights.pop('module.pre.0.conv.weight'), '1 missing'),
        (lambda weights: weights.update({'module.tl_tags.0.1.bias': torch.zeros(1)}), '1 unexpected'),
        (lambda weights: weights.update({'module.pre.0.bn.bias': torch.zeros(9)}), '1 of another shape'),
        (lambda weights: weights.update(epoch=3), 'bare dictionary'),
        (lambda weights: weights.update(payload=print), 'refused'),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tiny_file, tmp_path, change, message):
    change(tiny_file)
    result = convert(tmp_path, tiny_file)
    assert result.exit_code == 1
    assert message in result.output
    assert not (tmp_path / 'ours.pth').exists()
