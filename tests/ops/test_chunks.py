import pytest
import torch

from afplugins import ops
from tests.helpers import LargestTensor, batch, losses_of, objects, small_model


@pytest.mark.parametrize('layout', [torch.contiguous_format, torch.channels_last])
def test_the_sum_and_its_gradient_equal_the_plain_ones(layout, monkeypatch):
    monkeypatch.setattr('afplugins.ops.chunks.CPU_CHUNK', 50)
    x, target = torch.randn(2, 3, 5, 7).contiguous(memory_format=layout).requires_grad_(), torch.rand(2, 3, 5, 7)

    def loss(part, target):
        with LargestTensor() as largest:
            value = (part.sigmoid() - target).square().sum()
        sizes.append(largest.numel)
        return value

    sizes, values = [], []
    values += [loss(x, target), ops.sum_in_chunks(loss, x, target)]
    torch.testing.assert_close(*((value, *torch.autograd.grad(3 * value, x)) for value in values))
    assert sizes == [210, 50, 50, 50, 50, 10]
    with torch.no_grad():
        torch.testing.assert_close(ops.sum_in_chunks(loss, x, target), values[0])


def test_a_keypoint_loss_does_not_depend_on_the_chunks(monkeypatch):
    model, data, results = small_model('squeeze', narrowed=True), batch([objects([8, 8, 56, 50])], 64, 64), []
    data['data_samples'][0].ignored_instances = objects([30, 4, 60, 40])
    for chunk in (10**9, 100):
        monkeypatch.setattr('afplugins.ops.chunks.CPU_CHUNK', chunk)
        loss = losses_of(model, data)['loss_heatmap']
        results.append((loss, *torch.autograd.grad(loss, list(model.bbox_head.heatmaps.parameters()))))
    torch.testing.assert_close(*results)
