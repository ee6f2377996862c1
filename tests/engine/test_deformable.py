import pytest
import torch
from mmcv.ops import DeformConv2d, DeformConv2dPack, ModulatedDeformConv2d, ModulatedDeformConv2dPack
from mmdet.registry import RUNNERS

from afplugins.engine.deformable import deformable_forward
from tests.helpers import batch, losses_of, objects, quick_cfg


@pytest.mark.parametrize('spread', [0, 2])
@pytest.mark.parametrize('options', [dict(padding=1), dict(stride=2, padding=2, dilation=2), dict(padding=1, groups=2)])
@pytest.mark.parametrize('kind', [DeformConv2d, DeformConv2dPack, ModulatedDeformConv2d, ModulatedDeformConv2dPack])
def test_outputs_and_gradients_equal_mmcvs(kind, options, spread):
    layer, inputs = kind(4, 6, 3, **options), [torch.randn(2, 4, 7, 9)]
    if hasattr(layer, 'conv_offset'):
        layer.conv_offset.weight.data.normal_(0, 0.2 * spread)
    else:
        shape = (4, 5) if 'stride' in options else (7, 9)
        inputs += [spread * torch.randn(2, 18, *shape), torch.rand(2, 9, *shape)][: 1 + (kind is ModulatedDeformConv2d)]
    leaves = [*(part.requires_grad_() for part in inputs), *layer.parameters()]
    outputs = layer(*inputs), deformable_forward(layer, *inputs)
    results = [(output, *torch.autograd.grad(output.square().sum(), leaves)) for output in outputs]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_a_run_in_plain_float32_has_the_faster_layers_too(shapes, tmp_path, monkeypatch):
    runner = RUNNERS.build(quick_cfg(tmp_path, 'reppoints', shapes, **{'optim_wrapper.type': 'OptimWrapper'}))
    monkeypatch.setattr(DeformConv2d, 'forward', lambda *_: pytest.fail("mmcv's kernel ran"))
    assert sum(losses_of(runner.model, batch([objects([8, 8, 56, 50])], 64, 64))['loss_cls']) > 0
