import pytest
import torch

from afplugins import ops
from afplugins.models import RankLoss


@pytest.mark.parametrize('k', [1, 10, 1000])
@pytest.mark.parametrize('num_classes', [1, 7])
def test_top_detections_equal_sorting_every_pair(k, num_classes):
    logits, factors = torch.randn(2, 40, num_classes), torch.rand(2, 40)
    top = ops.top_detections(logits, factors, k)
    scores, order = (logits.sigmoid() * factors[..., None]).flatten(1).sort(descending=True)
    torch.testing.assert_close(top.scores, scores[:, :k])
    assert torch.equal(top.locations * num_classes + top.labels, order[:, :k])


def test_peak_cues_on_a_worked_example():
    fine = torch.zeros(1, 1, 4, 8)
    fine[..., 0, :2] = torch.tensor([0.8, 0.4])
    middle, coarse = torch.tensor([[[[0.1, 0, 0, 0.3], [0, 0, 0, 0]]]]), torch.tensor([[[[0.5, 0.2]]]])
    cues = ops.peak_cues([fine, middle, coarse])
    assert cues[0][0, :, 0, 1].tolist() == pytest.approx([0.4, 0.5**8, 0.1])
    assert cues[1][0, :, 0, 0].tolist() == pytest.approx([0.1, 1, 0.8])
    assert cues[1][0, :, 0, 3].tolist() == pytest.approx([0.3, 1, 0.5])
    assert cues[0][0, :2, 3, 7].tolist() == [0, 0]


@pytest.mark.parametrize(('per_image', 'expected'), [(True, (0.1 + 0 + 0.4) / 3), (False, (0.1 + 0 + 0.7 + 0.4) / 4)])
def test_rank_loss_on_a_worked_example(per_image, expected):
    positives, is_positive = (
        torch.tensor([[0.9, 0.0], [0.3, 0.0]]),
        torch.tensor([[True, False], [True, False]]),
    )
    negatives = torch.tensor([[0.5, 0.1, 0.05], [0.2, -1, -1]])
    loss = RankLoss(num_negatives=2, per_image=per_image)(positives, is_positive, negatives)
    assert loss == pytest.approx(0.25 * expected)


def test_dominance_cues_on_a_worked_row():
    fine, coarse = torch.tensor([0.4, 0.5, 0.1, 0.55]).view(1, 1, 1, 4), torch.tensor([0.52]).view(1, 1, 1, 1)
    near, far, across = 0.4 / 0.5, 0.4 / 0.5, 0.4 / 0.52
    first, second = ops.dominance_cues([fine, coarse])[0][0, :, 0, :2].T.tolist()
    powers = [far**8, across**8, (near * across) ** 8, near**32, near**256, (near * across) ** 256]
    assert first == pytest.approx([0.4, near**8, 0.52, *powers], abs=1e-6)
    # The second cell beats its neighbours, but neither the cell two along nor the coarser level.
    across = 0.5 / 0.52
    assert second == pytest.approx([0.5, 1, 0.52, (0.5 / 0.55) ** 8, across**8, across**8, 1, 1, across**256], abs=1e-6)
