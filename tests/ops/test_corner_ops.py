import pytest
import torch
from mmcv.ops import CornerPool
from mmdet.models.losses import AssociativeEmbeddingLoss
from mmdet.models.utils import gaussian_radius

from afplugins import ops
from afplugins.models.layers.pooling import DirectionalPool
from tests.helpers import assert_same_rows
from tests.oracles import corners as oracle

each_direction = pytest.mark.parametrize('direction', ['top', 'left', 'bottom', 'right'])


@each_direction
@pytest.mark.parametrize('shape', [(1, 1, 1, 1), (2, 3, 5, 9), (2, 64, 7, 6)])
@pytest.mark.parametrize('layout', [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize('dtype', [torch.float32, torch.bfloat16])
def test_pooling_equals_mmcvs_in_value_and_gradient(direction, shape, layout, dtype):
    maps = torch.randint(-3, 4, shape).to(dtype, memory_format=layout).requires_grad_()  # many ties
    gradient = torch.randint(-3, 4, shape).to(dtype)
    expected = CornerPool(direction)(maps)
    for pooled in (ops.directional_max(maps, direction), DirectionalPool(direction)(maps)):
        assert torch.equal(pooled, expected)
        ours, theirs = (torch.autograd.grad(out, maps, gradient, retain_graph=True)[0] for out in (pooled, expected))
        assert torch.equal(ours, theirs)


@pytest.mark.parametrize('shape', [(2, 2, 12, 20), (1, 1, 3, 3)])
@pytest.mark.parametrize(('k', 'num_dets'), [(1, 5), (12, 12), (20, 1000), (100, 30)])
@pytest.mark.parametrize('drop_border', [False, True])
def test_decode_equals_trying_every_pair(shape, k, num_dets, drop_border):
    heatmaps, offsets, tags = (torch.randn(2, shape[0], channels, *shape[2:]) for channels in (shape[1], 2, 1))
    options = k, num_dets, 0.8, drop_border
    for image, rows in enumerate(ops.corner_decode(heatmaps, offsets, tags, *options)):
        expected = oracle.decode(heatmaps[:, image], offsets[:, image], tags[:, image], *options)
        assert_same_rows(rows[rows[:, 4] > -1], expected)


def test_a_peak_in_the_last_cell_of_the_last_class():
    logits = torch.full((1, 3, 96, 160), -9.0)
    logits[0, -1, -1, -1] = 0
    assert [field.item() for field in ops.top_peaks(logits, 1)] == [0.5, 2, 159, 95]


def test_pull_and_push_equal_mmdets():
    first, second, counts = torch.randn(4, 6), torch.randn(4, 6), [6, 0, 1, 3]
    matches = [[[[0, index], [0, index]] for index in range(count)] for count in counts]
    expected = AssociativeEmbeddingLoss(1, 1)(first[:, None, None], second[:, None, None], matches)
    torch.testing.assert_close(
        ops.pull_and_push(first, second, torch.arange(6) < torch.tensor(counts)[:, None]), expected
    )


@pytest.mark.parametrize('overlap', [0.3, 0.5, 0.7])
def test_the_exact_radius_equals_mmdets(overlap):
    sizes = torch.randint(130, (500, 2))
    expected = [int(gaussian_radius(size, overlap) + 1e-9) for size in sizes.tolist()]
    assert ops.exact_gaussian_radius(sizes.float(), overlap).tolist() == expected


def test_the_central_region_on_worked_examples():
    boxes = torch.tensor([[0.0, 0, 150, 150], [0, 0, 150, 151], [0, 0, 165, 165], [0, 0, 150, 150]])
    centers = torch.tensor([[50, 75, 0, 0.9], [55, 75, 0, 0.3], [61, 75, 0, 0.6], [75, 75, 2, 0.9]])
    scores = ops.central_region_scores(boxes, torch.full((4,), 0.6), torch.tensor([0, 0, 0, 1]), centers)
    assert scores.tolist() == pytest.approx([0.5, 0.6, -1, -1])


@pytest.mark.parametrize('shape', [(140, 330), (3, 2000), (1, 1)])
def test_cutting_views_equals_slicing_and_resizing(shape):
    image = torch.randint(256, (3, *shape), dtype=torch.uint8)
    centers = (torch.rand(12, 2) * 1.2 - 0.1) * torch.tensor(shape)
    locations = torch.cat([centers, 2 ** (7 * torch.rand(12, 1) - 3.5)], dim=1)
    expected = torch.stack([oracle.cut_view(image, *location) for location in locations.tolist()])
    torch.testing.assert_close(ops.Windows.at(locations).cut(image), expected, atol=0.1, rtol=0)


def test_mapping_back_finds_the_pixel_that_was_cut():
    image = torch.zeros(1, 300, 300)
    image[0, 180:184, 130:134] = 1
    windows = ops.Windows.at(torch.tensor([[160.0, 150, 4]]))
    view = windows.cut(image)[0, 0]
    mass = torch.stack([(view.sum(axis) * (torch.arange(255) + 0.5)).sum() for axis in (0, 1)]) / view.sum()
    assert windows.to_image(mass.view(1, 1, 2)).flatten().tolist() == pytest.approx([132, 182], abs=0.15)


def test_attention_targets_go_by_the_longer_side_with_both_ends_included():
    boxes = torch.tensor([[[0.0, 0, 96, 10], [100, 100, 110, 132], [0, 0, 20, 20], [0, 0, 50, 50]]])
    targets = ops.attention_targets(boxes, torch.tensor([[True, True, True, False]]), [(16, 16), (32, 32), (64, 64)])
    assert [level[0, 0].nonzero().tolist() for level in targets] == [[[0, 3]], [[0, 6], [14, 13]], [[2, 2], [29, 26]]]


def test_locations_from_attention_and_boxes_on_worked_examples():
    attention = [torch.zeros(2, 1, side, side) for side in (16, 32, 64)]
    attention[0][1, 0, 2, 3] = attention[2][1, 0, 9, 9] = 0.9  # the second would zoom beyond 4
    attention[1][0, 0, 10, 20:22] = torch.tensor([0.5, 0.4])
    attention[1][0, 0, 0, 0] = 0.8  # outside the image
    views = ops.Windows.at(torch.tensor([[200, 200, 0.5], [200, 200, 1.5]]))
    expected = [[105, 265, 1, 0.5], [115 + 32 / 1.5, 147, 1.5, 0.9]]
    torch.testing.assert_close(ops.attention_locations(attention, views, (400, 400)), torch.tensor(expected))
    boxes = torch.tensor([[0.0, 0, 384, 10], [0, 0, 10, 96], [0, 0, 32, 8], [5, 5, 5, 5]])
    expected = [[5, 192, 0.5, 1], [48, 5, 2 / 3, 1], [4, 16, 0.75, 1], [5, 5, 24, 1]]
    torch.testing.assert_close(ops.box_locations(boxes), torch.tensor(expected))


@pytest.mark.parametrize(('either_axis', 'limit', 'kept'), [(False, 9, [2, 1, 3]), (True, 9, [2, 3]), (False, 1, [2])])
def test_location_suppression(either_axis, limit, kept):
    locations = torch.tensor([[50, 58, 2, 0.9], [50, 170, 2, 0.8], [50, 50, 2, 0.9], [50, 50, 1, 0.7]])
    assert torch.equal(ops.suppress_locations(locations, limit, either_axis), locations[kept])


@pytest.mark.golden
@each_direction
def test_golden_pooling(direction, golden):
    arrays = {name: torch.from_numpy(array) for name, array in golden('pooling', False).items() if name != 'keys_json'}
    assert torch.equal(ops.directional_max(arrays['x'], direction), arrays[f'pool_{direction}'])


def corner_maps(case):
    return [[case[f'{corner}_{kind}'][None].float() for corner in ('tl', 'br')] for kind in ('heat', 'off', 'tag')]


@pytest.mark.golden
def test_golden_decode(golden):
    cases = golden('corner_decode')
    del cases['pipeline']
    for case in cases.values():
        for name, drop_border in (('dets', bool(case['no_border'])), ('dets_border_kept', False)):
            if name in case:
                options = int(case['K']), int(case['num_dets']), float(case['ae_threshold']), drop_border
                (rows,) = ops.corner_decode(*corner_maps(case), *options)
                assert_same_rows(rows[rows[:, 4] > 0], case[name])


@pytest.mark.golden
def test_golden_triplet_decode(golden):
    for name, case in golden('triplet_decode').items():
        rows, centers = case['dets'].clone(), case['centers'].clone()
        if name != 'rules':
            (decoded,) = ops.corner_decode(*corner_maps(case), k=len(centers))
            assert_same_rows(decoded[decoded[:, 4] > 0], rows)
            peaks = ops.top_peaks(case['ct_heat'][None].float(), len(centers))
            points = ops.refine(peaks, case['ct_off'][None])
            assert_same_rows(torch.cat([points[0], peaks.labels.T, peaks.scores.T], dim=1), centers)
            rows[:, :4] *= 4
            centers[:, :2] *= 4
        rows[:, 4] = ops.central_region_scores(rows[:, :4], rows[:, 4], rows[:, 7], centers)
        assert_same_rows(rows[rows[:, 4] > 0], case['filtered'])


@pytest.mark.golden
def test_golden_location_suppression(golden):
    for case in golden('saccade_location_nms').values():
        kept = ops.suppress_locations(case['locations'], len(case['locations']), either_axis=True)
        torch.testing.assert_close(kept, case['kept'])
