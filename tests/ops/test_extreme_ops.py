import pytest
import torch

from afplugins import ops
from afplugins.models import EdgeAggregation
from afplugins.ops import extreme_grouping
from afplugins.ops.edge_peaks import edge_peaks
from tests.helpers import LargestTensor, assert_same_rows
from tests.oracles import extremenet as oracle


@pytest.mark.parametrize('shape', [(1, 1), (1, 9), (13, 37)])
@pytest.mark.parametrize(('direction', 'dim'), [('horizontal', -1), ('vertical', -2)])
def test_aggregation_equals_the_recurrence(shape, direction, dim):
    scores = torch.randint(5, (2, 3, *shape)) / 4  # few levels, so many ties
    torch.testing.assert_close(EdgeAggregation(direction, 0.2)(scores), oracle.aggregate(scores, dim, 0.2))


def test_a_flat_map_collects_its_whole_row_also_in_half_precision():
    result = ops.aggregate_edges(torch.full((1, 128), 0.1, dtype=torch.bfloat16))
    assert result.dtype == torch.bfloat16
    assert result[0].tolist() == pytest.approx([1.37] * 128, abs=0.01)


def random_maps(shape, mean, deviation, smooth=False):
    heatmaps = [torch.randn(shape) for _ in range(5)]
    if smooth:
        heatmaps = [torch.nn.functional.avg_pool2d(maps, 5, 1, 2) * 5 for maps in heatmaps]
    return [maps * deviation + mean for maps in heatmaps], [torch.rand(shape[0], 2, *shape[2:]) for _ in range(4)]


@pytest.mark.parametrize('seed', range(4))
@pytest.mark.parametrize(
    ('shape', 'mean', 'deviation', 'smooth', 'options'),
    [
        ((2, 3, 20, 28), -3, 1, False, dict(k=24)),
        ((2, 2, 30, 22), -6, 2, True, dict(k=16, center_threshold=0.001)),  # most lines are dropped
        (
            (2, 2, 24, 40),
            -4.8,
            0.8,
            True,
            dict(k=16, center_threshold=0.001, peak_threshold=0.05),
        ),  # weak ridges
        ((1, 1, 16, 16), -1, 0.5, False, dict(k=20, num_dets=50, aggregation=0)),
        ((1, 1, 4, 4), 0, 1, False, dict(k=100, aggregation=0.3, center_threshold=0.4)),  # fewer cells than k
    ],
)
def test_decode_equals_the_full_enumeration(seed, shape, mean, deviation, smooth, options, monkeypatch):
    monkeypatch.setattr(extreme_grouping, '_CHUNK', 500)  # several chunks even here
    torch.manual_seed(seed)
    heatmaps, offsets = random_maps(shape, mean, deviation, smooth)
    results = ops.extreme_decode(heatmaps, offsets, **options)
    for image, rows in enumerate(results):
        expected = oracle.decode([maps[image] for maps in heatmaps], [maps[image] for maps in offsets], **options)
        assert_same_rows(rows, expected)
        assert (rows[:, 4].diff() <= 0).all()
    assert sum(map(len, results)) > 0 or shape[-1] == 4


@pytest.mark.parametrize('vertical', [False, True])
@pytest.mark.parametrize('slope', [slice(None), slice(None, None, -1)])
def test_faint_ridges_in_a_noisy_background_are_found_whatever_their_length(vertical, slope):
    scores = 0.005 + 0.015 * torch.rand(1, 120, 100)
    for row, length in zip(range(0, 120, 2), range(1, 61)):
        ramp = torch.linspace(0.9, 1, length)[torch.tensor(range(length)[slope])]
        scores[0, row, 20 : 20 + length] = ramp * 0.115 / (0.9 + 0.1 * ramp.sum())
    scores = scores.mT if vertical else scores
    aggregated = oracle.aggregate(scores, -2 if vertical else -1)
    is_peak = (aggregated == torch.nn.functional.max_pool2d(aggregated, 3, 1, 1)) & (aggregated >= 0.1)
    peaks = edge_peaks(scores.logit(), vertical, k=100, weight=0.1, threshold=0.1)
    assert sorted(zip(peaks.y.tolist(), peaks.x.tolist())) == list(map(tuple, is_peak[0].nonzero().tolist()))
    assert len(peaks.x) >= 55


def blank(classes=3, height=96, width=160):
    return torch.full((5, 1, classes, height, width), -20.0), torch.zeros(4, 1, 2, height, width)


def test_background_and_points_without_a_centre_give_no_rows():
    heatmaps, offsets = blank()
    assert ops.extreme_decode(heatmaps, offsets)[0].shape == (0, 14)
    for side, (x, y) in enumerate([(20, 10), (10, 20), (20, 30), (30, 20)]):
        heatmaps[side, 0, 0, y, x] = 5
    assert ops.extreme_decode(heatmaps, offsets)[0].shape == (0, 14)
    heatmaps[4, 0, 0, 20, 20] = 5
    assert ops.extreme_decode(heatmaps, offsets)[0][:, :4].tolist() == [[10, 10, 30, 30]]


def test_a_peak_in_the_last_cell_of_the_last_class():
    heatmaps, offsets = blank()
    heatmaps[:, 0, -1, -1, -1] = 0
    (row,) = ops.extreme_decode(heatmaps, offsets)[0].tolist()
    assert row == pytest.approx([159, 95, 159, 95, 0.5, *[159, 95] * 4, 2], abs=1e-5)


def test_a_peak_is_not_hidden_by_the_last_line_of_the_class_before():
    heatmaps, offsets = blank(2, 4, 4)
    heatmaps[:, 0, 0, -1, 0] = 3
    heatmaps[:, 0, 1, 0, 0] = 0
    assert ops.extreme_decode(heatmaps, offsets)[0][:, 13].tolist() == [0, 1]


def test_memory_is_bounded_with_one_class_and_a_hundred_strong_peaks():
    heatmaps, offsets = random_maps((1, 1, 128, 128), 1, 1)
    with LargestTensor() as largest:
        (rows,) = ops.extreme_decode(heatmaps, offsets, k=100)
    assert len(rows) == 1000
    assert largest.numel < 100**4 / 100


@pytest.mark.parametrize('seed', range(5))
def test_ghost_suppression_equals_updating_best_first(seed):
    torch.manual_seed(seed)
    corners = torch.randint(6, (60, 2, 2)).sort(dim=1).values.flatten(1).float()
    scores, labels = torch.rand(60), torch.randint(2, (60,))
    expected = oracle.ghost_scores(corners.tolist(), scores.tolist(), labels.tolist())
    result = ops.suppress_ghosts(corners, scores, labels)
    assert result.tolist() == pytest.approx(expected)
    assert (result < scores).any()


def test_octagon_on_a_worked_example():
    points = torch.tensor([[5.0, 0], [0, 20], [40, 40], [80, 38]])
    expected = [[15, 0], [0, 0], [0, 15], [0, 25], [30, 40], [50, 40], [80, 40], [80, 33]]
    assert ops.octagons(points).tolist() == expected


@pytest.mark.golden
def test_golden_aggregation(golden):
    for case in golden('edge_aggregation').values():
        for direction in ('horizontal', 'vertical'):
            torch.testing.assert_close(EdgeAggregation(direction)(case['heat']), case[direction], atol=1e-5, rtol=0)


@pytest.mark.golden
def test_golden_decode(golden):
    for case in golden('extreme_decode').values():
        heatmaps = [case[f'{kind}_heat'][None].float() for kind in ('t', 'l', 'b', 'r', 'ct')]
        offsets = [case[f'{kind}_off'][None].float() for kind in 'tlbr']
        for name, weight in (('dets', 0.1), ('dets_no_aggregation', 0)):
            if name in case:
                (rows,) = ops.extreme_decode(heatmaps, offsets, int(case['K']), int(case['num_dets']), weight)
                assert_same_rows(rows, case[name])
                torch.testing.assert_close(rows[:, 4], case[name][:, 4], atol=1e-5, rtol=0)


@pytest.mark.golden
def test_golden_ghosts(golden):
    for case in golden('ghost_suppression').values():
        dets = case['dets']
        torch.testing.assert_close(ops.suppress_ghosts(dets[:, :4], dets[:, 4], dets[:, 5]), case['scores'])
