import math
from collections import OrderedDict

import pytest
import torch
from mmengine import ConfigDict
from mmengine.structures import InstanceData

from afplugins import ops
from tests.helpers import STRIDES, LargestTensor, meta, objects, pyramid, random_boxes, tiny_head
from tests.oracles import pss as oracle

HEADS = {'PSSHead': 'FCOSHead', 'ATSSPSSHead': 'ATSSHead'}
each_head = pytest.mark.parametrize('kind', HEADS)
each_prior = pytest.mark.parametrize('center_radius', [None, 1.5])
GTS = [
    objects([[10, 8, 70, 60], [50, 30, 120, 90], [14, 50, 44, 90]], [0, 2, 2]),
    objects([[30, 20, 90, 80]], [1]),
]
METAS = [meta(96, 128)] * 2


def total(losses):
    parts = [value if isinstance(value, list) else [value] for key, value in losses.items() if 'loss' in key]
    return sum(map(sum, parts))


def matched_points(head, gt, outputs=None, size=(96, 128)):
    """The points that the head's loss takes for positives."""
    seen = []
    head.loss_selection.register_forward_pre_hook(lambda _, arguments: seen.append(arguments[1][0]))
    outputs = outputs or head(pyramid(1, *size))
    losses = head.loss_by_feat(*outputs, [gt], [meta(*size)])
    assert total(losses).isfinite()
    assert losses['unmatched'] == (seen[0] < 0).sum()
    return head.grid(outputs[0]).points[seen[0][seen[0] >= 0]]


def constant_outputs(size=(96, 128), classes=3, logit=0.0, distance=1.0):
    return [
        [torch.full_like(level, value) for level in pyramid(1, *size, channels)]
        for channels, value in ((classes, logit), (4, distance), (1, logit), (1, logit))
    ]


@pytest.mark.parametrize('training', [True, False])
@each_prior
def test_losses_equal_the_literal_rule(training, center_radius):
    head = tiny_head('PSSHead', center_radius=center_radius).train(training)
    head.conv_reg.bias.data.fill_(3)
    outputs = head(pyramid(2))
    losses = head.loss_by_feat(*outputs, GTS, METAS)

    logits, distances, centerness, selection = map(ops.flatten_levels, outputs)
    cells = [
        ((x + 0.5) * stride, (y + 0.5) * stride, stride, limits)
        for stride, level, limits in zip(STRIDES, outputs[0], head.regress_ranges)
        for y in range(level.size(2))
        for x in range(level.size(3))
    ]
    focal, rank, count = 0, [], 0
    for image, gt in enumerate(GTS):
        scores = (logits[image].sigmoid() * centerness[image].sigmoid() * selection[image].sigmoid()).tolist()
        boxes, candidates = [], [[] for _ in gt.labels]
        for i, ((x, y, s, limits), (left, top, right, bottom)) in enumerate(zip(cells, distances[image].tolist())):
            boxes.append([x - left * s, y - top * s, x + right * s, y + bottom * s])
            owners = []
            for j, (x1, y1, x2, y2) in enumerate(gt.bboxes.tolist()):
                sides = [x - x1, y - y1, x2 - x, y2 - y]
                central = min(sides) > 0 and max(abs(x - (x1 + x2) / 2), abs(y - (y1 + y2) / 2)) < 1.5 * s
                if central and (center_radius or limits[0] <= max(sides) <= limits[1]):
                    owners.append(((x2 - x1) * (y2 - y1), j))
            for _, j in owners if center_radius else sorted(owners)[:1]:
                candidates[j].append(i)
        positives = oracle.match(scores, boxes, gt.bboxes.tolist(), gt.labels.tolist(), candidates)
        focal += oracle.focal_loss_sum(scores, positives)
        rank += oracle.rank_terms(scores, positives)
        count += len(positives)
    assert losses['loss_pss'].item() == pytest.approx(focal / count, rel=1e-4)
    assert losses['loss_rank'].item() == pytest.approx(0.25 * sum(rank) / len(rank), rel=1e-4)


def test_atss_candidates_are_the_stock_assigners_positives():
    head = tiny_head('ATSSPSSHead')
    maps = pyramid(2)
    candidates = head._stock_positives([level.shape[-2:] for level in maps], GTS, METAS)
    anchors = InstanceData(priors=head.grid(maps).priors)
    owners = head.assigner.assign(anchors, [level[0, 0].numel() for level in maps], GTS[0]).gt_inds
    assert torch.equal(candidates[0], owners == torch.arange(1, 4)[:, None])
    assert candidates[0].any(dim=1).all()
    assert not candidates[1, 1:].any()


def gradients(head, features):
    features = [level.clone().requires_grad_() for level in features]
    total(head.loss_by_feat(*head(features), GTS, METAS)).backward()
    named = {name: parameter.grad for name, parameter in head.named_parameters()}
    return {**named, **{f'input{index}': level.grad for index, level in enumerate(features)}}


@each_head
@pytest.mark.parametrize('selector', ['ConvSelector', 'ScoreAwareSelector'])
@pytest.mark.parametrize('stop_grad', ['all', 'feature', 'none'])
def test_what_the_selectors_losses_reach_in_the_base(kind, selector, stop_grad):
    options = {} if stop_grad == 'all' else dict(stop_grad=stop_grad)
    head, stock = tiny_head(kind, selector=dict(type=selector), **options), tiny_head(HEADS[kind])
    missing, unexpected = head.load_state_dict(stock.state_dict(), strict=False)
    assert not unexpected
    assert all(key.startswith('selector.') for key in missing)
    features = pyramid(2)
    ours, theirs = gradients(head, features), gradients(stock, features)

    changed = {name for name in theirs if not torch.equal(ours[name], theirs[name])}
    assert bool(changed) == (stop_grad != 'all')
    if kind == 'PSSHead':  # its centerness is on the class tower, so only the selector's input leads to the other
        assert any(name.startswith('reg_convs') for name in changed) == (stop_grad == 'none')
    assert ours['selector.predictor.weight'].abs().sum() > 0


@pytest.mark.parametrize('tower', ['reg', 'cls'])
def test_the_selector_reads_the_chosen_tower(tower):
    head, features = (
        tiny_head('PSSHead', selector=dict(type='ConvSelector'), selector_input=tower),
        pyramid(1),
    )
    expected = head.selector.predictor(head.selector.convs(getattr(head, f'{tower}_convs')[0](features[1])))
    torch.testing.assert_close(head(features)[3][1], expected)


@each_head
def test_the_base_with_nms_gives_the_stock_heads_detections(kind):
    cfg = ConfigDict(nms_pre=10_000, min_bbox_size=0, nms=dict(type='nms', iou_threshold=0.5), max_per_img=50)
    stock = tiny_head(HEADS[kind], test_cfg=cfg).eval()
    head = tiny_head(kind, test_cfg=dict(cfg, with_selector=False, with_nms=True)).eval()
    head.load_state_dict(stock.state_dict(), strict=False)
    features, metas = pyramid(2), [meta(90, 120, scale_factor=(0.5, 0.25))] * 2
    results = (h.predict_by_feat(*h(features), batch_img_metas=metas, rescale=True) for h in (head, stock))
    for ours, theirs in zip(*results):
        assert len(ours) == 50
        torch.testing.assert_close(dict(ours.items()), dict(theirs.items()))


def test_weights_without_metadata_load_unchanged():
    source, target = tiny_head('PSSHead'), tiny_head('PSSHead')
    wrapper = torch.nn.ModuleDict(dict(bbox_head=target))
    wrapper.load_state_dict(OrderedDict((f'bbox_head.{key}', value) for key, value in source.state_dict().items()))
    torch.testing.assert_close(target.state_dict(), source.state_dict())


def test_initialisation_keeps_the_class_prior_and_sets_the_selectors():
    head = tiny_head('PSSHead', selector=dict(prior_prob=0.2))
    head.init_weights()
    assert head.conv_cls.bias.sigmoid().tolist() == pytest.approx([0.01] * 3)
    assert head.selector.predictor.bias.sigmoid().item() == pytest.approx(0.2)
    assert [conv.out_channels for conv in head.selector.convs] == [256, 256]


@each_head
@each_prior
@pytest.mark.parametrize('box', [[5, 5, 7, 7], [30, 30, 30, 30]])
def test_a_box_between_the_points_gets_a_positive_nearby(kind, center_radius, box):
    (point,) = matched_points(tiny_head(kind, center_radius=center_radius), objects(box))
    assert (point - ops.box_centers(torch.tensor(box))).abs().max() < 8


@each_head
@each_prior
def test_a_box_off_the_image_is_skipped_and_counted(kind, center_radius):
    assert len(matched_points(tiny_head(kind, center_radius=center_radius), objects([300, 300, 340, 340]))) == 0


@each_head
@each_prior
@pytest.mark.parametrize('labels', [[0, 1], [1, 1]])
def test_objects_with_the_same_box_get_distinct_locations(kind, center_radius, labels):
    gt = objects([[22, 22, 58, 58]] * 2, labels)
    points = matched_points(tiny_head(kind, center_radius=center_radius), gt, constant_outputs())
    assert len(points.unique(dim=0)) == 2
    assert ((points > 22) & (points < 58)).all()


@each_head
def test_a_perfect_tie_gives_one_positive_and_always_the_same(kind):
    runs = [matched_points(tiny_head(kind), objects([24, 24, 40, 40]), constant_outputs()).tolist() for _ in range(3)]
    assert len(runs[0]) == 1
    assert runs[0] == runs[1] == runs[2]


@each_head
@pytest.mark.parametrize('logit', [-20.0, 20.0])
@pytest.mark.parametrize('dtype', [torch.float16, torch.bfloat16])
def test_saturated_half_precision_logits_and_zero_distances(kind, logit, dtype):
    outputs = [
        [level.to(dtype).requires_grad_() for level in maps] for maps in constant_outputs(logit=logit, distance=0)
    ]
    loss = total(tiny_head(kind, stop_grad='none').loss_by_feat(*outputs, GTS[:1], METAS[:1]))
    loss.backward()
    assert loss.isfinite()
    assert all(level.grad.isfinite().all() for maps in outputs for level in maps)


@each_head
@pytest.mark.parametrize('output', range(4))
@pytest.mark.parametrize('gt', [GTS[1], objects([])])
def test_one_nan_says_that_training_diverged(kind, output, gt):
    outputs = constant_outputs()
    outputs[output][0][0, 0, 0, 0] = math.nan
    with pytest.raises(FloatingPointError, match='diverged'):
        tiny_head(kind).loss_by_feat(*outputs, [gt], METAS[:1])


def test_crowd_regions_are_no_negatives_for_the_selector():
    outputs = constant_outputs()
    selection = outputs[3][0].requires_grad_()
    losses = tiny_head('PSSHead').loss_by_feat(*outputs, [objects([])], METAS[:1], [objects([0, 0, 32, 96])])
    losses['loss_pss'].backward()
    assert (selection.grad[..., :4] == 0).all()
    assert (selection.grad[..., 4:] > 0).all()


@each_head
def test_500_objects_all_count_and_memory_has_no_class_axis(kind):
    gt = objects(random_boxes(500, 640), torch.randint(80, (500,)))
    head = tiny_head(kind, num_classes=80)
    with LargestTensor() as largest:
        assert len(matched_points(head, gt, size=(640, 640))) == 500
    assert largest.numel <= 500 * 8525 * 4
