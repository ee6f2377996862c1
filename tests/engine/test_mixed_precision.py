import pytest
import torch
from mmengine.optim import build_optim_wrapper

from afplugins.engine import precision
from tests.helpers import batch, losses_of, objects, small_model

DEFORMABLE = {
    'model.backbone': dict(
        depth=50,
        base_channels=8,
        dcn=dict(type='DCNv2'),
        stage_with_dcn=(False, False, True, False),
        with_cp=True,
        init_cfg=None,
    ),
    'model.neck.in_channels': [32, 64, 128, 256],
    'model.bbox_head.dcn_on_last_conv': True,
}


@pytest.mark.parametrize(
    ('name', 'changes'), [('pss-fcos', {}), ('pss-fcos', DEFORMABLE), ('atss', {}), ('extremenet', {})]
)
@pytest.mark.parametrize('dtype', [torch.bfloat16, torch.float32])
def test_the_network_runs_reduced_and_the_losses_in_float32(name, changes, dtype, monkeypatch):
    monkeypatch.setattr(precision, 'has_bfloat16', lambda device: dtype == torch.bfloat16)
    model, data = small_model(name, **changes).train(), batch([objects([8, 8, 56, 50])] * 2, 64, 64)
    expected, _ = model.parse_losses(losses_of(model, data))
    seen = []
    model.backbone.layer2.register_forward_hook(lambda module, inputs, output: seen.append(output))

    logged = model.train_step(data, build_optim_wrapper(model, model.cfg.optim_wrapper))
    assert seen[0].dtype == dtype
    assert seen[0].is_contiguous(memory_format=torch.channels_last)
    assert (
        {value.dtype for value in logged.values()}
        == {parameter.dtype for parameter in model.parameters()}
        == {torch.float32}
    )
    assert logged['loss'].item() == pytest.approx(expected.item(), rel=0.02)
    losses_of(model, data)
    assert seen[1].dtype == torch.float32  # outside a step the model is as it was


@pytest.mark.parametrize('kernel', [3, 7])
@pytest.mark.parametrize('shape', [(5, 1), (1, 5), (1, 1), (5, 2)])
def test_a_strided_convolution_gets_its_true_gradient_on_a_thin_map(kernel, shape):
    model = torch.nn.ModuleDict(dict(backbone=torch.nn.Conv2d(96, 96, kernel, 2, kernel // 2)))
    x, weight = torch.randn(2, 96, *shape), model.backbone.weight
    (expected,) = torch.autograd.grad(torch.conv2d(x.double(), weight.double(), None, 2, kernel // 2).sum(), weight)
    wrapper = build_optim_wrapper(model, dict(type='MixedPrecisionOptimWrapper', optimizer=dict(type='SGD', lr=0)))
    for _ in range(3):
        [torch.full((size,), torch.nan) for size in (10**3, 10**4, 10**5, 3 * 10**5)]  # what fresh memory may hold
        with wrapper.optim_context(model):
            output = model.backbone(x)
        torch.testing.assert_close(torch.autograd.grad(output.sum(), weight)[0], expected, atol=0.1, rtol=0.02)
