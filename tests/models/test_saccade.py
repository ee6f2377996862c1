import cv2
import numpy as np
import pytest
import torch
from mmcv.transforms import Compose
from mmdet.apis import inference_detector
from mmengine.dataset import pseudo_collate

from afplugins import ops
from afplugins.datasets import SaccadeCrop
from afplugins.models import PaddedObjects
from afplugins.models.task_modules.views import cells_to_pixels
from tests.helpers import LargestTensor, assert_same_detections, assert_same_rows, batch, objects, small_model


def perfect_model(**changes):
    """A detector whose network reads the white rectangles' targets off each view. It records its batch sizes."""
    model = small_model('saccade', **changes).eval()
    model.extract_feat, model.batch_sizes = lambda views: views, []

    def forward(views, last_only, with_attention):
        model.batch_sizes.append(len(views))
        gts = []
        for view in views:
            x, y, width, height, _ = cv2.connectedComponentsWithStats((view[0] > 0.07).byte().numpy())[2][1:].T
            gts.append(objects(np.stack([x, y, x + width, y + height], axis=1)))
        padded = PaddedObjects.from_instances(gts)
        maps = torch.zeros(len(views), 3, 64, 64)
        targets = model.bbox_head.targets(
            padded, padded.boxes.unflatten(-1, (2, 2)), [[maps]], [dict(batch_input_shape=(256, 256))]
        )
        offsets, tags = torch.zeros(2, len(views), 2, 64, 64), torch.full((2, len(views), 1, 64, 64), 99.0)
        tags[1] = -99
        for image, index in padded.valid.nonzero().tolist():
            for corner, (x, y) in enumerate(targets.cells[image, index]):
                offsets[corner, image, :, y, x], tags[corner, image, 0, y, x] = (
                    targets.offsets[image, index, corner],
                    index,
                )
        attention = ops.attention_targets(padded.boxes, padded.valid, [(16, 16), (32, 32), (64, 64)])
        confidence = 0.25 if with_attention else 0.9  # so that all depends on the attention
        heatmaps = [(confidence * target + 1e-4).logit() for target in targets.heatmaps]
        return [heatmaps], [offsets], [tags], [[20 * level - 10 for level in attention]] * with_attention

    model.bbox_head.forward = forward
    return model


def scene(boxes, height, width):
    image = np.zeros((height, width, 3), np.uint8)
    for x1, y1, x2, y2 in boxes:
        image[y1:y2, x1:x2] = 255
    return image


def assert_finds(result, boxes, atol=1.5):
    found = result.pred_instances
    assert_same_rows(found.bboxes[found.scores > 0.5], torch.tensor(boxes), atol)


ROW = [[x, 200, x + 30, 230] for x in range(40, 640, 120)]


def test_five_objects_in_a_row_are_all_visited_unless_the_authors_protocol_is_asked_for():
    result = inference_detector(perfect_model(), scene(ROW, 480, 640))
    assert_finds(result, ROW)
    distances = torch.cdist(ops.box_centers(torch.tensor(ROW)), ops.box_centers(result.visited.bboxes))
    assert distances.amin(dim=1).max() < 20
    theirs = inference_detector(perfect_model(**{'model.protocol': 'authors'}), scene(ROW, 480, 640))
    assert len(theirs.visited) < 5


def test_a_plain_pipeline_two_sizes_in_a_batch_and_an_already_normalised_batch():
    pipeline = Compose(
        [
            dict(type='LoadImageFromNDArray'),
            dict(type='Resize', scale=(500, 500), keep_ratio=True),
            dict(type='PackDetInputs'),
        ]
    )
    scenes = [(ROW[:3], 480, 640), ([[100, 700, 220, 790]], 1000, 400)]
    model = perfect_model(**{'model.crop_batch_size': 3})

    def data():
        return pseudo_collate([pipeline(dict(img=scene(*each))) for each in scenes])

    for results in (model.test_step(data()), model(**model.data_preprocessor(data()), mode='predict')):
        for result, (boxes, *_) in zip(results, scenes):
            assert_finds(result, boxes, atol=3)
    crops = sum(len(result.visited) for result in results)
    assert model.batch_sizes == 2 * [3, 1, *(min(crops - start, 3) for start in range(0, crops, 3))]


def test_a_large_photograph_is_never_converted_whole():
    boxes = [[3000, 2000, 3300, 2200]]
    model, image = perfect_model(), torch.from_numpy(scene(boxes, 3648, 5472)).permute(2, 0, 1).contiguous()
    data = dict(batch([objects([])], 1, 1), inputs=[image])
    data['data_samples'][0].set_metainfo(dict(ori_shape=(3648, 5472), border=(0, 3648, 0, 5472)))
    with LargestTensor(torch.float32) as largest:
        assert_finds(model.test_step(data)[0], boxes, atol=8)
    assert largest.numel <= 8 * 3 * 256 * 256


@pytest.mark.parametrize('k_max', [0, 5])
def test_attention_everywhere_gives_at_most_k_max_crops_in_bounded_batches(k_max):
    changes = {'model.bbox_head.prior_logit': 9, 'model.k_max': k_max, 'model.crop_batch_size': 2}
    model, sizes = small_model('saccade', **changes).eval(), []
    model.backbone.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0])))
    assert len(inference_detector(model, np.zeros((600, 800, 3), np.uint8)).visited) == k_max
    assert sizes == ([2, 2, 2, 1] if k_max else [2])


def test_the_glances_best_box_is_revisited_first():
    model, image = small_model('saccade', **{'model.k_max': 1}), torch.zeros(3, 400, 400)
    rows = torch.tensor([[0, 0, 50, 50, 0.9], [100, 100, 150, 150, 0.8], [200, 200, 250, 250, 0.7]])
    attention = [torch.zeros(2, 1, 4, 4)] * 3
    assert model.next_locations(image, model.first_locations(image), rows, attention)[:, :2].tolist() == [[25, 25]]


def test_attention_can_come_from_a_stock_fpn():
    neck = [dict(type='FPN', in_channels=[64, 128, 256, 512], out_channels=32, num_outs=4)]
    head = dict(attention_indices=(2, 1, 0), attention_channels=(32,) * 3, corner_index=0)
    heatmaps, *_, attention = small_model('saccade', **{'model.neck': neck, 'model.bbox_head': head})(
        torch.zeros(1, 3, 64, 64)
    )
    assert [maps.size(-1) for maps in (heatmaps[0][0], *attention[0])] == [16, 4, 8, 16]


def crop(boxes, shape=(480, 640), image=None, **options):
    instances = [dict(bbox=box, bbox_label=label, ignore_flag=0) for label, box in enumerate(boxes)]
    image = np.zeros((*shape, 3), np.uint8) if image is None else image
    return Compose([dict(type='LoadAnnotations'), dict(type='SaccadeCrop', **options)])(
        dict(img=image, instances=instances)
    )


@pytest.mark.parametrize(
    ('side', 'low', 'high'), [(10, 16, 32), (32, 16, 32), (33, 32, 96), (96, 32, 96), (300, 96, 254)]
)
def test_training_crops_zoom_an_object_within_its_size_class_and_keep_its_box_on_its_pixels(side, low, high):
    box, sides = [300, 100, 300 + side, 100 + side // 2], []
    for _ in range(60):
        result = crop([box], image=scene([box], 480, 640))
        y, x = np.nonzero(result['img'][..., 0] > 127)
        np.testing.assert_allclose(result['gt_bboxes'].tensor[0], [x.min(), y.min(), x.max() + 1, y.max() + 1], atol=1)
        assert result['img'].shape == (255, 255, 3)
        sides.append(result['gt_bboxes'].widths.item())
    assert low - 1e-3 <= min(sides) < low + 0.2 * (high - low)
    assert high - 0.2 * (high - low) < max(sides) <= high + 1e-3


def test_glance_crops_have_the_zooms_of_inference():
    sides = {round(crop([[300, 200, 400, 300]], glance_prob=1)['gt_bboxes'].widths.item()) for _ in range(60)}
    assert all(any(30 * gain <= side + 1 <= 40 * gain + 1 for gain in (1, 2, 4)) for side in sides)
    assert min(sides) <= 40 < 120 <= max(sides)


def test_objects_that_are_tiny_or_half_hidden_are_flagged(monkeypatch):
    monkeypatch.setattr(SaccadeCrop, '_random_zoom', lambda *_: 1)
    monkeypatch.setattr(SaccadeCrop, '_random_start', lambda *_: 0)
    result = crop([[0, 0, 16, 5], [0, 0, 15, 15], [205, 0, 305, 50], [204, 0, 304, 50], [300, 0, 400, 50]])
    assert result['gt_ignore_flags'].tolist() == [False, True, True, False]


@pytest.mark.parametrize('boxes', [[], [[900, 900, 950, 950]], [[5, 1, 5, 1]], [[0, 0, 2000, 3]], [[5, 1, 5.01, 1.01]]])
@pytest.mark.parametrize('shape', [(3, 2000), (1, 1), (480, 640)])
def test_odd_boxes_and_images_can_be_cropped(boxes, shape):
    for _ in range(10):
        assert crop(boxes, shape, glance_prob=0.5)['img'].shape == (255, 255, 3)


@pytest.mark.golden
def test_golden_pipeline(golden):
    for case in golden('saccade_pipeline').values():
        changes = {'model.protocol': 'authors', 'model.k_max': int(case['max_crops']), 'model.crop_batch_size': 99}
        changes.update({'model.attention_threshold': 0.3, 'model.glance_thresholds': (0.3, 0.5)})
        model, canvases = small_model('saccade', **changes, **{'model.test_cfg.min_bbox_size': -1}), []
        attention = [case[f'att_{level}'] for level in range(3)]

        def given_answers(crops, with_attention, case=case, canvases=canvases, attention=attention):
            canvases.append(crops[:4, :, ::7, ::7] / 255)
            rows = case['first_decoded' if with_attention else 'crop_decoded'].clone()
            rows[..., :4] = cells_to_pixels(rows[..., :4].unflatten(-1, (2, 2)), (64, 64), (255, 255)).flatten(2)
            return [rows, *attention] if with_attention else [rows]

        model.run_views = given_answers
        image = case['image'].permute(2, 0, 1)
        (result,) = model.test_step(dict(batch([objects([])], *image.shape[1:]), inputs=[image]))
        assert_same_detections(result.pred_instances, case['final'])
        torch.testing.assert_close(canvases, [case['first_pixels'], case['crop_pixels']], atol=1e-4, rtol=0)
        assert torch.equal(result.visited.bboxes[:, [1, 0]], case['crop_offsets'])

        glances = model.first_locations(image)
        windows = ops.Windows.at(glances)
        torch.testing.assert_close(glances, case['first_locations'])
        assert torch.equal(windows.origins.float(), case['first_offsets'])
        (rows,), _ = model.look([image], [glances], with_attention=True)
        attended = ops.attention_locations(attention, windows, image.shape[1:])
        boxed = ops.box_locations(rows[rows[:, 4] > 0.5, :4])
        kept = ops.suppress_locations(torch.cat([attended, boxed]), 999, either_axis=True)
        for name, ours in dict(att=attended, box=boxed, kept=kept, crop=kept[: model.k_max]).items():
            torch.testing.assert_close(ours, case[f'{name}_locations'].float(), atol=1e-3, rtol=0)


def test_a_box_is_revisited_at_its_row_and_column_and_rivals_count_in_zoomed_pixels():
    assert ops.box_locations(torch.tensor([[10.0, 100, 22, 106]])).tolist() == [[103, 16, 2, 1]]
    locations = torch.tensor([[0, 0, 4, 0.9], [4, 4, 4, 0.8], [5, 5, 4, 0.7]])  # 16 and 20 pixels apart at that zoom
    assert ops.suppress_locations(locations, 3)[:, 0].tolist() == [0, 5]
