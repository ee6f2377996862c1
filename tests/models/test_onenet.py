import pytest
import torch
from mmdet.registry import MODELS

from afplugins import ops
from tests.helpers import batch, losses_of, meta, objects, random_boxes, small_config, small_model
from tests.oracles import onenet as oracle

NAMES = ['onenet-fcos', 'onenet-retina', 'onenet-center']


def head_of(name, **one_to_one):
    cfg = small_config(name).model
    return MODELS.build(dict(cfg.bbox_head, train_cfg=cfg.get('train_cfg') or dict(one_to_one=one_to_one)))


def outputs_for(head, images, height, width):
    strides = [stride for stride, _ in head.prior_generator.strides]
    anchors = head.prior_generator.num_base_priors[0]
    sizes = [(-(-height // stride), -(-width // stride)) for stride in strides]
    return [torch.randn(images, 3 * anchors, *size) - 1 for size in sizes], [
        torch.rand(images, 4 * anchors, *size) + 0.1 for size in sizes
    ]


@pytest.mark.parametrize('name', NAMES)
@pytest.mark.parametrize('margin', [None, 0.6])
def test_matches_and_losses_equal_the_papers_rule(name, margin):
    head, sizes = head_of(name, cost_margin=margin), [(64, 64), (40, 56), (64, 48)]
    gts = [objects(random_boxes(count, 40), torch.randint(3, (count,))) for count in (4, 0, 2)]
    outputs, metas = outputs_for(head, 3, 64, 64), [meta(*size) for size in sizes]
    found = head.candidates(outputs, {})
    owners, sums, count = head.get_targets(found, head.grid(outputs[0]), gts, metas), 0, 0
    for logits, boxes, gt, (height, width), actual in zip(found.logits, found.boxes, gts, sizes, owners):
        image = logits.sigmoid().tolist(), boxes.tolist(), gt.bboxes.tolist(), gt.labels.tolist(), width, height
        positives = oracle.owners(oracle.costs(*image), margin)
        assert {location: gt for location, gt in enumerate(actual.tolist()) if gt >= 0} == positives
        sums, count = sums + oracle.loss_sums(*image, positives), count + len(positives)
    assert (count == 6) == (margin is None)
    losses = head.loss_by_feat(*outputs, gts, metas)
    assert [float(losses[key]) for key in ('loss_cls', 'loss_bbox', 'loss_iou')] == pytest.approx(
        sums / count, rel=1e-4
    )


@pytest.mark.parametrize(
    ('name', 'outputs', 'row', 'box'),
    [
        ('onenet-fcos', [1, 2, 3, 4], 1, [4, -12, 36, 36]),  # around (12, 4), in strides of 8
        ('onenet-center', [1, 2, 3, 4], 1, [-10, -30, 54, 66]),  # around (6, 2), in units of 16
        ('onenet-retina', [0.5, 0, 0, 0], 1, [0, -16, 32, 16]),  # the second anchor is the smallest square
    ],
)
def test_worked_boxes(name, outputs, row, box):
    head = head_of(name)
    logits, maps = outputs_for(head, 1, 64, 64)
    maps[0][0] = torch.tensor(outputs).repeat(maps[0].size(1) // 4)[:, None, None]
    assert head.candidates((logits, maps), {}).boxes[0, row].tolist() == pytest.approx(box, abs=1e-4)


@pytest.mark.parametrize(
    ('box', 'point', 'stride'), [([20, 20, 51, 53], [36, 36], 8), ([0, 0, 150, 140], [72, 72], 16)]
)
def test_the_predefined_location_cost_takes_the_nearest_point_of_the_objects_level(box, point, stride):
    head = head_of('onenet/onenet-fcos_r18_fpn_small_predefined-location-only.py')
    outputs = outputs_for(head, 1, 160, 160)
    grid = head.grid(outputs[0])
    (location,) = (
        head.get_targets(head.candidates(outputs, {}), grid, [objects(box)], [meta(160, 160)])[0] == 0
    ).nonzero()
    assert (grid.points[location].tolist(), grid.strides[location]) == ([point], stride)


def test_only_the_class_cost_lets_a_confident_neighbour_win():
    for config, winner in (('onenet-fcos', 1), ('onenet/onenet-fcos_r18_fpn_small_location-only.py', 0)):
        head = head_of(config)
        logits, maps = (
            [torch.full_like(level, value) for level in part]
            for part, value in zip(outputs_for(head, 1, 64, 64), (-4, 4))
        )
        logits[0][0, 0, 0, 1] = 4
        found = head.candidates((logits, maps), {})
        owners = head.get_targets(found, head.grid(logits), [objects(found.boxes[0, 0])], [meta(64, 64)])
        assert (owners[0] == 0).nonzero().item() == winner


def test_a_contested_location_goes_to_the_cheaper_claim():
    cost = torch.tensor([[[0.0, 1, 3, 9], [9, 0.5, 2.4, 9]]])
    assert ops.cheapest_owners(cost, cost < torch.tensor([[[4], [2]]])).tolist() == [[0, 1, 0, -1]]


def test_the_deformable_neck_starts_as_a_plain_one_and_trains():
    model = small_model('onenet/onenet-center_r18-dcn_small.py').train()
    offsets = model.neck.deconv_layers[0].conv.conv_offset
    assert offsets.weight.abs().max() == 0
    model.parse_losses(losses_of(model, batch([objects([8, 8, 56, 50])] * 2, 64, 64)))[0].backward()
    assert offsets.weight.grad.abs().max() > 0


@pytest.mark.parametrize('name', NAMES)
def test_classes_start_at_one_percent(name):
    head = small_model(name).bbox_head
    assert head.get_submodule(head.CLASSIFIER).bias.sigmoid().tolist()[0] == pytest.approx(0.01)
