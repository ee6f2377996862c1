import pytest
import torch
from mmdet.structures.bbox import bbox_overlaps
from scipy.optimize import linear_sum_assignment

from afplugins import ops
from tests.helpers import random_boxes

INF = torch.inf


@pytest.mark.parametrize(('num_objects', 'num_locations'), [(1, 1), (5, 3), (7, 7), (30, 400)])
@pytest.mark.parametrize('levels', [3, 10_000])
def test_optimal_match_costs_what_scipy_finds_on_the_full_matrix(num_objects, num_locations, levels):
    # All objects like the same locations, so that they compete; few levels make many ties.
    cost = torch.randint(levels, (4, num_objects, num_locations)) + 3.0 * torch.randint(levels, (4, 1, num_locations))
    for matrix, locations in zip(cost, ops.optimal_match(cost)):
        matched = locations >= 0
        assert len(locations[matched].unique()) == matched.sum() == min(num_objects, num_locations)
        assert matrix[matched, locations[matched]].sum() == matrix[linear_sum_assignment(matrix)].sum()


def test_forbidden_pairs_are_never_matched_and_as_many_objects_as_possible_are():
    cost = torch.tensor([[[0, 5, INF], [1, INF, INF], [INF, INF, INF]], [[INF] * 3] * 3])
    assert ops.optimal_match(cost).tolist() == [[1, 0, -1], [-1, -1, -1]]


def test_argmin_gives_a_contested_location_to_the_cheaper_claim_then_the_first():
    cost = torch.tensor([[[2, 5, 9], [1, 7, 9], [9, 9, 3], [9, 9, 3], [INF, INF, INF]]])
    assert ops.argmin_match(cost).tolist() == [[-1, 0, 2, -1, -1]]


@pytest.mark.parametrize('mode', ['iou', 'giou'])
def test_pairwise_iou_equals_mmdets(mode):
    gt, boxes = random_boxes(12).view(2, 6, 4), random_boxes(100).view(2, 50, 4)
    boxes[:, 0] = gt[:, 0] = 5  # no area
    torch.testing.assert_close(ops.pairwise_iou(gt, boxes, mode == 'giou'), bbox_overlaps(gt, boxes, mode))
