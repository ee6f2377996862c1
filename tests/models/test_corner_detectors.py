import math

import pytest
import torch
from mmdet.models import CornerHead
from mmdet.registry import MODELS
from mmdet.structures import DetDataSample
from mmengine.optim import OptimWrapper
from mmengine.structures import InstanceData

from afplugins.models import CornerPairHead, NarrowCornerHead, SaccadeHead, TripletHead
from afplugins.models.task_modules.views import merge_views
from tests.helpers import (
    assert_same_detections,
    authors_views,
    batch,
    losses_of,
    meta,
    objects,
    random_boxes,
    small_model,
)
from tests.oracles import corners as oracle
from tests.oracles.extremenet import focal_loss


def head_of(kind, **options):
    return kind(3, 4, feat_channels=4, pool_channels=4, **options)


def random_outputs(stacks=2, images=2, kinds=2, shape=(32, 32)):
    return [
        torch.randn(stacks, count, images, channels, *shape) for count, channels in ((kinds, 3), (kinds, 2), (2, 1))
    ]


def test_with_two_stacks_the_losses_equal_the_stock_heads_whose_embedding_counts_double():
    gts = [objects([[9, 7, 90, 60], [41, 50, 120, 125], [70, 20, 81, 33]], [0, 0, 2]), objects([30, 30, 100, 70], [1])]
    outputs, metas = random_outputs(), [meta(127, 127)] * 2
    ours = head_of(CornerPairHead, num_stacks=2).loss_by_feat(*outputs, gts, metas)
    stock = CornerHead(3, 4, loss_embedding=dict(type='AssociativeEmbeddingLoss', pull_weight=0.1, push_weight=0.1))
    heatmaps, offsets, tags = ([list(maps[:, corner]) for corner in (0, 1)] for maps in outputs)
    theirs = stock.loss_by_feat(*heatmaps, *tags, *offsets, gts, metas)
    for name, stock_name, factor in (
        ('heatmap', 'det', 1),
        ('offset', 'off', 1),
        ('pull', 'pull', 2),
        ('push', 'push', 2),
    ):
        assert factor * ours[f'loss_{name}'].item() == pytest.approx(sum(theirs[f'{stock_name}_loss']).item(), rel=1e-3)


def test_the_narrow_head_at_full_width_is_the_stock_head():
    stock, narrow, features = CornerHead(3, 8).eval(), NarrowCornerHead(3, 8).eval(), [torch.randn(1, 8, 6, 9)] * 2
    narrow.load_state_dict(stock.state_dict())
    torch.testing.assert_close(narrow(features), stock(features))


def test_triplets_centre_has_the_wider_gaussian_and_an_offset():
    head, outputs = head_of(TripletHead), random_outputs(1, 1, kinds=3, shape=(64, 64))
    seen = []
    head.offset_loss = lambda maps, targets: seen.append(targets) or torch.zeros(())
    head.loss_by_feat(*outputs, [objects([41, 42, 169, 170])], [meta(256, 256)])
    corner, _, center = (maps[0, 0] for maps in seen[0].heatmaps)  # 32 cells a side, so the radius is 8
    assert corner[10, 11].item() == pytest.approx(math.exp(-1 / (2 * (17 / 6) ** 2)))
    assert center[26, 27].item() == pytest.approx(math.exp(-1 / (2 * (17 / 5) ** 2)))
    assert (center[26] > 0).sum() == 17
    assert seen[0].offsets[0, 0, 2].tolist() == [0.25, 0.5]


def test_saccade_masks_ignored_corners_and_attends_to_them_with_a_weight_of_one_in_three():
    head, outputs = head_of(SaccadeHead, num_stacks=3), random_outputs(3, 1, shape=(64, 64))
    heatmaps = outputs[0].requires_grad_()
    attention = [[torch.randn(1, 1, side, side) for side in (16, 32, 64)] for _ in range(3)]
    gt, ignored = objects([200, 200, 220, 224]), objects([40, 40, 168, 168], [1])
    losses = head.loss_by_feat(*outputs, attention, [gt], [meta(256, 256)], [ignored])
    losses['loss_heatmap'].backward()
    masked = torch.zeros(3, 64, 64, dtype=torch.bool)
    masked[1, 6:15, 6:15] = True  # 32 cells a side, so the radius is 4
    assert torch.equal(heatmaps.grad[0, 0, 0] == 0, masked)

    targets = [torch.zeros(1, 1, side, side) for side in (16, 32, 64)]
    targets[0][..., 6, 6] = targets[2][..., 53, 52] = 1
    expected = sum(focal_loss(logits, target) for stack in attention for logits, target in zip(stack, targets)) / 9
    assert losses['loss_attention'].item() == pytest.approx(expected.item(), rel=1e-4)


@pytest.mark.parametrize('kind', [CornerPairHead, TripletHead])
@pytest.mark.parametrize('dtype', [torch.float16, torch.bfloat16])
def test_saturated_half_precision_logits_and_nan(kind, dtype):
    outputs = [(20 * maps.sign()).to(dtype) for maps in random_outputs(1, 1, len(kind.SIGMAS))]
    truth = [objects(random_boxes(300), torch.randint(3, (300,)))], [meta(128, 128)]
    assert all(loss.isfinite() for loss in head_of(kind).loss_by_feat(*outputs, *truth).values())
    outputs[0][0, 0, 0, 0, 0, 0] = torch.nan
    with pytest.raises(FloatingPointError, match='diverged'):
        head_of(kind).loss_by_feat(*outputs, *truth)


@pytest.mark.parametrize('kind', [CornerPairHead, TripletHead])
def test_background_gives_nothing_and_a_triplet_needs_its_centre(kind):
    head, outputs = head_of(kind), [0 * maps for maps in random_outputs(1, 1, len(kind.SIGMAS), (24, 40))]
    view = meta(96, 160, scale_factor=(0.5, 0.5), ori_shape=(192, 320))

    def boxes():
        (found,) = head.predict_by_feat(*outputs, batch_img_metas=[view], rescale=True)
        return found.bboxes[found.scores > 0.6]

    outputs[0] -= 20
    assert head.predict_by_feat(*outputs, batch_img_metas=[view])[0].bboxes.shape == (0, 4)
    outputs[0][0, 0, 0, 2, 4, 6] = outputs[0][0, 1, 0, 2, 20, 30] = 3
    outputs[2][0, 0, 0, 0, 4, 6] = outputs[2][0, 1, 0, 0, 20, 30] = 5
    if kind is TripletHead:
        assert boxes().shape == (0, 4)
        outputs[0][0, 2, 0, 2, 12, 18] = 3
    assert boxes().tolist() == [[48, 32, 240, 160]]


def test_inference_runs_only_the_last_stack():
    head, calls = head_of(TripletHead, num_stacks=2).eval(), []
    for stack in (0, 1):
        head.pools[stack]['center'].register_forward_hook(lambda *_, stack=stack: calls.append(stack))
    head.predict([torch.randn(1, 4, 8, 8)] * 2, [DetDataSample(metainfo=meta(32, 32))])
    assert calls == [1]


@pytest.mark.parametrize('seed', range(3))
def test_box_merging_equals_the_literal_rule(seed):
    torch.manual_seed(seed)
    boxes = random_boxes(3).repeat(12, 1) + 0.4 * torch.randn(36, 4)
    found = InstanceData(
        bboxes=boxes, scores=torch.rand(36), corner_scores=torch.rand(36, 2), labels=torch.randint(2, (36,))
    )
    rows = torch.cat([boxes, found.scores[:, None], found.corner_scores, found.labels[:, None]], dim=1)
    merged = merge_views([found[:20], found[20:]], dict(merge_boxes=True))
    assert_same_detections(merged, oracle.soft_nms_with_merging(rows.tolist()))
    assert not torch.allclose(merged.bboxes, merge_views([found], {}).bboxes, atol=0.01)


FIRE = dict(type='FireHourglassNet', stage_channels=(16, 16, 24), stage_blocks=(2, 1, 1), feat_channel=16)
HOURGLASS = dict(
    type='KeypointHourglassNet', downsample_times=3, stage_channels=[4, 6, 8, 8], stage_blocks=[1] * 4, feat_channel=16
)
NARROW = dict(num_classes=1, in_channels=16, feat_channels=16, pool_channels=8)


def detector(kind, backbone, head, **options):
    preprocessor = dict(type='DetDataPreprocessor', mean=[128] * 3, std=[64] * 3)
    return MODELS.build(dict(type=kind, backbone=backbone, bbox_head=head, data_preprocessor=preprocessor, **options))


@pytest.mark.parametrize('size', [(415, 415), (800, 1216), (511, 511)])
@pytest.mark.parametrize(
    ('kind', 'backbone', 'head'),
    [
        ('KeypointDetector', FIRE, dict(type='CornerPairHead', num_stacks=2, kernel_size=1)),
        ('KeypointDetector', dict(HOURGLASS, num_stacks=1), dict(type='TripletHead')),
        (
            'CornerNetSaccade',
            dict(HOURGLASS, with_levels=True),
            dict(type='SaccadeHead', num_stacks=2, attention_channels=(8, 6, 4)),
        ),
    ],
    ids=['squeeze', 'triplet', 'saccade'],
)
def test_the_hourglasses_run_at_any_size_and_use_every_parameter(kind, backbone, head, size):
    model = detector(kind, backbone, {**NARROW, 'feat_channels': 2, 'pool_channels': 2, **head})
    model.parse_losses(losses_of(model, batch([objects(random_boxes(3, 400))], *size)))[0].backward()
    assert all(parameter.grad is not None for parameter in model.parameters())


def test_the_fire_hourglass_learns_and_serves_a_stock_head():
    boxes = [[10, 14, 60, 50], [70, 40, 118, 88]]
    data = batch([objects(boxes[:1]), objects(boxes[1:])])
    for image, (x1, y1, x2, y2) in zip(data['inputs'], boxes):
        image[:, y1:y2, x1:x2] = 255
    model = detector('KeypointDetector', FIRE, dict(NARROW, type='CornerPairHead', num_stacks=2, kernel_size=1))
    optimizer = OptimWrapper(torch.optim.Adam(model.parameters(), 5e-3))
    for _ in range(100):
        model.train_step(data, optimizer)
    with torch.no_grad():
        best = [sample.pred_instances.bboxes[0] for sample in model.test_step(data)]
    torch.testing.assert_close(torch.stack(best), torch.tensor(boxes).float(), atol=3, rtol=0)

    stock = detector(
        'CenterNet',
        dict(FIRE, num_stacks=1),
        dict(type='CenterNetHead', num_classes=1, in_channels=16, feat_channels=4),
        neck=None,
    )
    assert stock.parse_losses(losses_of(stock, data))[0].isfinite()


@pytest.mark.golden
def test_golden_squeeze_pipeline(golden):
    case = golden('corner_decode')['pipeline']
    ((*_, map_shape, view),) = authors_views(dict(case, scales=torch.ones(1), input_hw_0=case['input_hw']), 8, [0])
    head = head_of(CornerPairHead)
    assert_same_detections(
        head.merge([head.view(case['decoded'][0], map_shape, view, True)], min_bbox_size=-1), case['final']
    )


@pytest.mark.golden
def test_golden_triplet_pipeline(golden):
    head = head_of(TripletHead)
    for case in golden('triplet_pipeline').values():
        views = [
            head.view_with_centers(
                case[f'decoded_{index}'][flip], case[f'centers_{index}'][flip], shape, view, True
            ).unflipped()
            for index, flip, shape, view in authors_views(case, stride=4)
        ]
        assert_same_detections(head.merge(views, min_bbox_size=-1), case['final'])


def test_triplet_refines_a_centre_by_its_own_offsets():
    heatmap = torch.full((1, 3, 16, 16), -9.0)
    heatmap[0, 1, 2, 5] = 0
    offsets = [torch.full((1, 2, 16, 16), shift) for shift in (0.125, 0.25, 0.5)]
    centers = small_model('triplet', narrowed=True).bbox_head.centers(([[heatmap] * 3], [offsets]))
    assert centers[0, 0].tolist() == [5.5, 2.5, 1, 0.5]


def test_a_triplets_box_may_leave_the_image_by_under_five_pixels():
    boxes = torch.tensor([[6.0, 6, 54, 54], [4, 20, 30, 30], [20, 20, 30, 56]])
    rows = torch.cat([boxes, torch.tensor([0.5, 0.5, 0.5, 0]).expand(3, 4)], dim=1)
    view = TripletHead.view_with_centers(
        rows, torch.zeros(0, 4), (64, 64), meta(64, 64, border=(10, 50, 10, 50)), False
    )
    assert view.found.bboxes.tolist() == [[10, 10, 50, 50]]
