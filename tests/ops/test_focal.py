import pytest
import torch
from mmdet.models.losses import FocalLoss

from afplugins.models import LeanFocalLoss


@pytest.mark.parametrize('gamma', [2, 1.5, 0])
@pytest.mark.parametrize(
    'call', [{}, dict(avg_factor=7.0), dict(reduction_override='sum'), dict(reduction_override='none')], ids=str
)
def test_values_and_gradients_equal_mmdets(gamma, call, monkeypatch):
    monkeypatch.setattr('afplugins.ops.focal.CPU_CHUNK', 64)
    logits, labels, weights = (4 * torch.randn(100, 5)).requires_grad_(), torch.randint(6, (100,)), torch.rand(100)
    results = []
    for kind in (FocalLoss, LeanFocalLoss):
        loss = kind(gamma=gamma, alpha=0.3, loss_weight=2)(logits, labels, weights, **call)
        results.append((loss, *torch.autograd.grad(loss.sum(), logits)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_extreme_logits():
    logits = torch.tensor([[100.0, -100], [-100, 100]], requires_grad=True)
    loss = LeanFocalLoss(reduction='sum')(logits, torch.tensor([0, 0]))
    loss.backward()
    assert loss.item() == pytest.approx(25 + 75)
    torch.testing.assert_close(logits.grad, torch.tensor([[0, 0], [-0.25, 0.75]]))
