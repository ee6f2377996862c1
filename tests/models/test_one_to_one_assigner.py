import pytest
import torch
from mmdet.models.task_modules import HungarianAssigner
from mmengine.structures import InstanceData

from afplugins.models import OneToOneAssigner
from afplugins.models.task_modules import one_to_one_assigner
from tests.helpers import meta, objects, random_boxes

META = meta(100, 140)
FOCAL, L1, GIOU = (
    dict(type='FocalLossCost', weight=2),
    dict(type='BBoxL1Cost', weight=5),
    dict(type='IoUCost', weight=2),
)
COSTS = [
    [FOCAL, L1, GIOU],
    [dict(type='ClassificationCost'), dict(L1, box_format='xywh'), dict(GIOU, iou_mode='iou')],
    [dict(FOCAL, alpha=0.5, gamma=1.5)],
    [dict(type='QualityCost', alpha=0.6, weight=3), dict(L1, weight=0.1)],
    [FOCAL, dict(GIOU, iou_mode='iof')],  # has no batched form
]


def predictions(count=300):
    return InstanceData(scores=torch.randn(count, 5), bboxes=random_boxes(count), priors=torch.rand(count, 2) * 100)


def some_objects(count):
    return objects(random_boxes(count), torch.randint(5, (count,)))


@pytest.mark.parametrize('costs', COSTS)
@pytest.mark.parametrize(('num_objects', 'num_locations'), [(0, 50), (3, 0), (1, 50), (40, 300), (9, 4)])
def test_assign_equals_the_hungarian_assigner(costs, num_objects, num_locations, monkeypatch):
    monkeypatch.setattr(one_to_one_assigner, 'CPU_CHUNK', 1)  # so that 300 locations make two chunks
    pred, gt = predictions(num_locations), some_objects(num_objects)
    ours, stock = (kind(costs).assign(pred, gt, META) for kind in (OneToOneAssigner, HungarianAssigner))
    assert ours.num_gts == stock.num_gts
    assert torch.equal(ours.gt_inds, stock.gt_inds)
    assert torch.equal(ours.labels, stock.labels)


def test_mask_costs_work_without_boxes():
    costs = [
        dict(type='ClassificationCost'),
        dict(type='DiceCost', pred_act=True),
        dict(FOCAL, binary_input=True),
    ]
    pred = InstanceData(scores=torch.randn(20, 4), masks=torch.randn(20, 30))
    gt = InstanceData(labels=torch.tensor([0, 2, 2]), masks=torch.rand(3, 30) > 0.5)
    ours, stock = (kind(costs).assign(pred, gt) for kind in (OneToOneAssigner, HungarianAssigner))
    assert torch.equal(ours.gt_inds, stock.gt_inds)


@pytest.mark.parametrize('costs', COSTS)
@pytest.mark.parametrize('matcher', ['optimal', 'argmin'])
def test_a_batch_equals_its_images_alone(costs, matcher):
    assigner = OneToOneAssigner(costs, matcher)
    preds, gts = [predictions() for _ in range(3)], [some_objects(count) for count in (4, 0, 11)]
    metas = [META, META, meta(300, 100)]
    for locations, *image in zip(assigner.assign_batch(preds, gts, metas), preds, gts, metas):
        alone = assigner.assign(*image).gt_inds
        assert {(int(at), number) for number, at in enumerate(locations, 1) if at >= 0} == {
            (at, int(number)) for at, number in enumerate(alone) if number
        }


def test_the_predefined_cost_of_anchors_ignores_the_predicted_boxes():
    pred, gt = predictions(), some_objects(6)
    pred.priors = random_boxes(300)
    ours = OneToOneAssigner(COSTS[0], location='predefined').assign(pred, gt, META)
    stock = HungarianAssigner(COSTS[0]).assign(InstanceData(scores=pred.scores, bboxes=pred.priors), gt, META)
    assert torch.equal(ours.gt_inds, stock.gt_inds)


@pytest.mark.parametrize(('class_weight', 'winner'), [(0.9, 0), (1.1, 1)])
def test_the_predefined_cost_of_points_is_twice_the_distance_to_the_centre(class_weight, winner):
    # The second point is half the image away, which costs 1, and has the class, which gains class_weight.
    pred = InstanceData(scores=torch.tensor([[-20.0, 20], [20, -20]]), priors=torch.tensor([[20.0, 30], [90, 30]]))
    costs = [dict(type='ClassificationCost', weight=class_weight), dict(type='BBoxL1Cost'), GIOU]
    result = OneToOneAssigner(costs, location='predefined').assign(pred, objects([10, 20, 30, 40]), META)
    assert result.gt_inds.argmax() == winner


@pytest.mark.parametrize(('radius', 'expected'), [(8, [0, 1, -1]), (None, [0, -1, -1])])
def test_fallback_serves_objects_without_candidates_but_never_beats_a_candidate(radius, expected):
    gt = objects([[0, 0, 40, 40], [49, 49, 51, 51], [200, 200, 220, 220]])
    points = torch.tensor([[4.0, 4], [52, 52], [20, 20], [90, 90]])
    boxes = torch.tensor([[0.0, 0, 9, 9], [48, 48, 56, 56], [0, 0, 40, 40], [49, 49, 51, 51]])
    candidates = torch.zeros(1, 3, 4, dtype=torch.bool)
    candidates[0, 0, 0] = True
    pred = InstanceData(scores=torch.zeros(4, 1), bboxes=boxes, priors=points)
    assert OneToOneAssigner(fallback_radius=radius).assign_batch([pred], [gt], [META], candidates).tolist() == [
        expected
    ]


@pytest.mark.parametrize('costs', COSTS[:4])
@pytest.mark.parametrize('dtype', [torch.float16, torch.bfloat16])
def test_saturated_half_precision_logits_and_boxes_of_no_size(costs, dtype):
    pred = InstanceData(scores=(20 * torch.randn(30, 5).sign()).to(dtype), bboxes=torch.zeros(30, 4, dtype=dtype))
    assert (OneToOneAssigner(costs).assign(pred, some_objects(3), META).gt_inds > 0).sum() == 3


def test_nan_says_that_training_diverged():
    pred, gt = predictions(), some_objects(2)
    pred.scores[17, gt.labels[0]] = torch.nan
    with pytest.raises(FloatingPointError, match='diverged'):
        OneToOneAssigner(COSTS[0]).assign(pred, gt, META)


def test_a_misspelt_option_names_the_choices():
    with pytest.raises(ValueError, match="'optimal', 'argmin'"):
        OneToOneAssigner(matcher='hungarian')
