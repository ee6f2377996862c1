import cv2
import numpy as np
import pytest
import torch
from mmcv.transforms import Compose
from mmdet.apis import inference_detector
from mmdet.registry import METRICS, MODELS
from mmdet.structures import DetDataSample
from mmengine.dataset import pseudo_collate
from mmengine.structures import InstanceData

from afplugins import ops
from afplugins.models import ExtremeHead, KeypointTTAModel, OctagonSegmenter, PromptedSegmenter
from afplugins.models.task_modules.views import merge_views
from tests.helpers import (
    assert_same_rows,
    authors_views,
    batch,
    extreme_targets,
    losses_of,
    meta,
    objects,
    random_boxes,
    small_config,
    small_model,
)
from tests.oracles import extremenet as oracle


def random_objects(count, side):
    gt = objects(random_boxes(count, side), torch.randint(3, (count,)))
    along = gt.bboxes[:, [0, 1, 0, 1]].lerp(gt.bboxes[:, [2, 3, 2, 3]], torch.rand(count, 4))
    gt.extreme_points[:, range(4), [0, 1, 0, 1]] = along
    return gt


@pytest.mark.parametrize('counts', [(3, 0, 7), (0,), (200,)])
def test_losses_equal_the_literal_rule(counts):
    input_shape, map_shape = (127, 255), (32, 64)
    gts = [random_objects(count, 126) for count in counts]
    heatmaps, offsets = (
        torch.randn(2, 5, len(gts), 3, *map_shape) * 5,
        torch.randn(2, 4, len(gts), 2, *map_shape),
    )
    losses = ExtremeHead(3, 4, 4, num_stacks=2).loss_by_feat(heatmaps, offsets, gts, [meta(*input_shape)] * len(gts))

    literal = [oracle.targets(zip(gt.extreme_points.tolist(), gt.labels), 3, input_shape, map_shape) for gt in gts]
    targets = torch.stack([maps for maps, _ in literal], dim=1)
    focal = sum(oracle.focal_loss(logits, target) for stack in heatmaps for logits, target in zip(stack, targets))
    errors = [
        abs(stack[side, image, axis, row, column].item() - wanted)
        for stack in offsets
        for image, (_, entries) in enumerate(literal)
        for side, row, column, *shift in entries
        for axis, wanted in enumerate(shift)
    ]
    smooth_l1 = sum(error**2 / 2 if error < 1 else error - 0.5 for error in errors) / (sum(counts) + 1e-4)
    assert losses['loss_heatmap'].item() == pytest.approx(focal.item() / 2, rel=1e-4)
    assert losses['loss_offset'].item() == pytest.approx(smooth_l1 / 2, rel=1e-4)
    built = extreme_targets(gts, input_shape, heatmaps.shape[2:])
    torch.testing.assert_close(torch.stack(built.heatmaps), targets.float())


def test_the_legacy_radius_of_32_cells_is_8():
    assert ops.legacy_gaussian_radius(torch.tensor([31.2, 32])) == 8


def test_points_on_the_far_edge_stay_on_the_map_and_empty_boxes_are_skipped():
    gt = objects([[40, 30, 128, 96], [200, 200, 220, 220], [9, 9, 9, 30]])
    targets = extreme_targets([gt], (96, 128), (1, 1, 24, 32))
    assert targets.skipped == 2
    assert targets.valid.tolist() == [[True, False, False]]
    assert (targets.heatmaps[3] == 1).nonzero().tolist() == [[0, 0, 15, 31]]
    assert targets.offsets[0, 0, 3].tolist() == [1, 0.75]


@pytest.mark.parametrize('dtype', [torch.float16, torch.bfloat16])
def test_saturated_half_precision_logits(dtype):
    heatmaps, offsets = (
        (20 * torch.randn(1, 5, 1, 3, 24, 32).sign()).to(dtype),
        torch.zeros(1, 4, 1, 2, 24, 32, dtype=dtype),
    )
    losses = ExtremeHead(3, 4, 4).loss_by_feat(heatmaps, offsets, [random_objects(2, 90)], [meta(96, 128)])
    assert all(loss.isfinite() for loss in losses.values())


def test_one_nan_says_that_training_diverged():
    heatmaps, offsets = torch.zeros(1, 5, 1, 3, 24, 32), torch.zeros(1, 4, 1, 2, 24, 32)
    heatmaps[0, 2, 0, 1, 5, 5] = torch.nan
    with pytest.raises(FloatingPointError, match='diverged'):
        ExtremeHead(3, 4, 4).loss_by_feat(heatmaps, offsets, [random_objects(2, 90)], [meta(96, 128)])


HOURGLASS = dict(type='HourglassNet', downsample_times=3, stage_channels=[8] * 4, stage_blocks=[1] * 4, feat_channel=8)
NETWORKS = dict(
    hourglass=dict(backbone=HOURGLASS, bbox_head=dict(num_stacks=2)),
    resnet=dict(
        backbone=dict(type='ResNet', depth=18, base_channels=8, stem_channels=8),
        neck=dict(
            type='CTResNetNeck',
            in_channels=64,
            num_deconv_filters=[8] * 3,
            num_deconv_kernels=[4] * 3,
            use_dcn=False,
        ),
        bbox_head=dict(num_stacks=1),
    ),
)


@pytest.mark.parametrize('network', NETWORKS)
@pytest.mark.parametrize('size', [(415, 415), (800, 1216)])
def test_it_runs_on_stock_networks_at_any_size(network, size):
    parts = NETWORKS[network]
    head = dict(parts['bbox_head'], type='ExtremeHead', num_classes=3, in_channels=8, feat_channels=2)
    model = MODELS.build(
        dict(parts, type='ExtremeNet', bbox_head=head, data_preprocessor=dict(type='DetDataPreprocessor'))
    )
    model.parse_losses(losses_of(model, batch([random_objects(3, 400)], *size)))[0].backward()
    assert all(parameter.grad is not None for parameter in model.bbox_head.parameters())


def test_inference_runs_only_the_last_stacks_branches():
    head, calls = ExtremeHead(3, 4, 4, num_stacks=2).eval(), []
    for stack in (0, 1):
        head.heatmaps[stack]['top'].register_forward_hook(lambda *_, stack=stack: calls.append(stack))
    head.predict([torch.randn(1, 4, 8, 8)] * 2, [DetDataSample(metainfo=meta(32, 32))])
    assert calls == [1]


DIAMOND = np.array([[100, 40], [40, 90], [150, 200], [220, 140]])  # its own extreme points


def diamond_image(height=240, width=330, zoom=1):
    return cv2.fillPoly(np.zeros((height * zoom, width * zoom, 3), np.uint8), [DIAMOND * zoom], (255, 255, 255))


def perfect_model(**changes):
    """A detector whose head reads the white shape's true targets off its input."""
    model = small_model('extremenet', **changes).eval()
    model.extract_feat = lambda images: images

    def forward(images, last_only):
        gts = []
        for image in images:
            y, x = (image[0] > 1).nonzero().T + 0.5
            on_sides = [y == y.min(), x == x.min(), y == y.max(), x == x.max()]
            points = torch.tensor([[[x[side].mean(), y[side].mean()] for side in on_sides]])
            gts.append(objects(ops.extreme_points_to_boxes(points), [2]))
            gts[-1].extreme_points = points
        shape = (len(images), 3, images.size(2) // 4, images.size(3) // 4)
        targets = extreme_targets(gts, images.shape[2:], shape)
        offsets = [targets.offsets[:, 0, side, :, None, None].expand(-1, -1, *shape[2:]) for side in range(4)]
        return [[(0.9 * maps + 1e-4).logit() for maps in targets.heatmaps]], [offsets]

    model.bbox_head.forward = forward
    return model


def assert_finds_the_diamond(found, zoom=1):
    assert found.labels[0] == 2
    np.testing.assert_allclose(found.extreme_points[0] / zoom, DIAMOND, atol=3)
    np.testing.assert_allclose(found.bboxes[0] / zoom, [40, 40, 220, 200], atol=3)


def test_results_are_in_the_original_images_pixels():
    assert_finds_the_diamond(inference_detector(perfect_model(), diamond_image(zoom=2)).pred_instances, zoom=2)


def test_a_plain_pipeline_and_two_sizes_in_a_batch():
    steps = [dict(type='LoadImageFromNDArray'), dict(type='Resize', scale=(400, 400), keep_ratio=True)]
    pipeline = Compose([*steps, dict(type='PackDetInputs')])
    data = pseudo_collate([pipeline(dict(img=image)) for image in (diamond_image(), diamond_image(400, 250, 2))])
    for zoom, result in enumerate(perfect_model().test_step(data), start=1):
        assert_finds_the_diamond(result.pred_instances, zoom)


@pytest.mark.parametrize('direction', ['horizontal', 'vertical', 'diagonal'])
def test_flipped_and_scaled_views_agree_and_are_merged(direction):
    load, views = small_config('extremenet').tta_pipeline
    views.transforms[0].append(dict(type='ResizeToFit', long_side=450))
    views.transforms[1][1].direction = direction
    data = Compose([dict(load, type='LoadImageFromNDArray'), views])(dict(img=diamond_image()))
    model = KeypointTTAModel(module=perfect_model(**{'model.segmenter': dict(type='OctagonSegmenter')}))
    found = model.test_step(pseudo_collate([data]))[0].pred_instances
    for index in range(len(found)):
        assert_finds_the_diamond(found[index:])
    assert found.scores[0] > 0.9
    assert 0 < found.scores[1] < 0.2  # the same box from another view
    assert found.masks.shape == (len(found), 240, 330)


def test_ghost_suppression_can_be_switched_off():
    row = objects([[0, 0, 10, 10], [20, 0, 30, 10], [40, 0, 50, 10], [0, 0, 50, 10]])
    row.scores = torch.full((4,), 0.9)
    on, off = (merge_views([row], dict(nms=None, suppress_ghosts=flag)).scores.tolist() for flag in (True, False))
    assert (on, off) == (pytest.approx([0.9, 0.9, 0.9, 0.45]), pytest.approx([0.9] * 4))


def sample_with(points, height, width):
    return DetDataSample(pred_instances=InstanceData(extreme_points=points), metainfo=dict(ori_shape=(height, width)))


def test_coco_metric_scores_the_octagons_as_masks():
    result = inference_detector(perfect_model(**{'model.segmenter': dict(type='OctagonSegmenter')}), diamond_image())
    outline = ops.octagons(torch.from_numpy(DIAMOND).float()).flatten().tolist()
    metric = METRICS.build(dict(type='CocoMetric', metric='segm'))
    metric.dataset_meta = dict(classes='abc')
    metric.process(
        {}, [dict(result.to_dict(), instances=[dict(bbox=[40, 40, 220, 200], bbox_label=2, mask=[outline])])]
    )
    assert metric.evaluate(1)['coco/segm_mAP'] >= 0.9


def test_segmenters_return_no_masks_for_no_objects():
    class Unused(PromptedSegmenter):
        def segment(self, image, points):
            raise AssertionError('there is nothing to segment')

    for segmenter in (OctagonSegmenter(), Unused()):
        assert segmenter(sample_with(torch.zeros(0, 4, 2), 5, 7)).shape == (0, 5, 7)


@pytest.mark.golden
def test_golden_octagons(golden):
    arrays = golden('octagon', grouped=False)
    points = torch.from_numpy(arrays['points'])
    np.testing.assert_allclose(ops.octagons(points), arrays['octagon'], atol=1e-4)
    np.testing.assert_array_equal(OctagonSegmenter()(sample_with(points, *arrays['masks'].shape[1:])), arrays['masks'])


@pytest.mark.golden
def test_golden_pipeline(golden):
    for name, case in golden('extreme_pipeline').items():
        views = [
            ExtremeHead.view(rows[rows[:, 4] > 0], map_shape, view, True).unflipped().found
            for index, flip, map_shape, view in authors_views(case, stride=4)
            for rows in [case[f'decoded_{index}'][flip]]
        ]
        for key, ghosts in (('final', name == 'single'), ('final_no_ghost_step', False)):
            if key in case:
                found = merge_views(views, dict(suppress_ghosts=ghosts, min_bbox_size=-1))
                columns = (
                    found.bboxes,
                    found.scores[:, None],
                    found.extreme_points.flatten(1),
                    found.labels[:, None],
                )
                assert_same_rows(torch.cat(columns, dim=1), case[key], atol=1e-3)
                torch.testing.assert_close(
                    found.scores, case[key][:, 4].sort(descending=True).values, atol=1e-5, rtol=0
                )
