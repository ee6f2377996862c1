import pytest
import torch
from torch import nn

from afplugins import ops
from afplugins.deploy.cpu_fusion import fuse_for_cpu


@pytest.mark.parametrize('shape', [(1, 1), (4, 4), (5, 3), (13, 19), (70, 41), (9, 600), (600, 2)])
def test_the_bands_make_up_the_plain_convolution(shape):
    image, weight = torch.randn(*shape, 5), torch.randn(7, 5, 3, 3)
    result = torch.full((*shape, 7), torch.nan)
    for rows, band in ops.winograd_bands(image, ops.winograd_kernel(weight)):
        result[rows] = band
    expected = torch.conv2d(image.movedim(-1, 0).double(), weight.double(), padding=1).movedim(0, -1)
    torch.testing.assert_close(result, expected.float(), atol=1e-4, rtol=0)


@pytest.mark.parametrize('activation', [nn.Identity(), nn.ReLU(), nn.LeakyReLU(0.1), nn.SiLU()], ids=str)
@pytest.mark.parametrize('bias', [True, False])
def test_a_wide_layer_takes_it_with_its_shortcut_and_activation(activation, bias):
    conv, x, shortcut = (
        nn.Conv2d(128, 136, 3, padding=1, bias=bias),
        torch.randn(2, 128, 14, 15),
        torch.randn(2, 136, 14, 15),
    )
    fused = fuse_for_cpu(nn.Sequential(conv.requires_grad_(False), activation))[0]
    torch.testing.assert_close(fused(x, shortcut), activation(conv(x) + shortcut), atol=2e-5, rtol=0)
    assert '_winograd_kernel' in vars(fused)
