import json

import cv2
import numpy as np
import pycocotools.mask
import pytest
import torch
from mmcv.transforms import Compose
from mmdet.registry import DATASETS

from afplugins import ops
from afplugins.datasets import RandomLighting, extreme_points

RECTANGLE = np.array([[10, 20], [50, 20], [50, 80], [10, 80]], dtype=float)
MIDPOINTS = [[30, 20], [10, 50], [30, 80], [50, 50]]
each_rule = pytest.mark.parametrize('rule', ['extent', 'angle'])


@each_rule
@pytest.mark.parametrize('start', range(4))
@pytest.mark.parametrize('turn', [1, -1])
def test_a_rectangle_gives_its_midpoints_wherever_its_list_starts(rule, start, turn):
    assert extreme_points.from_polygons([np.roll(RECTANGLE[::turn], start, axis=0)], rule).tolist() == MIDPOINTS


@pytest.mark.parametrize(
    ('rule', 'rise', 'height', 'top'),
    [('extent', 4, 300, 50), ('extent', 4, 100, 0), ('angle', 5, 20, 50), ('angle', 6, 900, 0)],
)
def test_when_a_sloping_edge_counts_as_flat(rule, rise, height, top):
    triangle = np.array([[0, 0], [100, rise], [50, height]], dtype=float)
    assert extreme_points.from_polygons([triangle], rule)[0].tolist() == [top, 0]


def test_a_flat_stretch_does_not_jump_between_parts():
    assert extreme_points.from_polygons([RECTANGLE, RECTANGLE + np.array([100, 0])])[0].tolist() == [30, 20]


def rle_of(mask, compressed=True):
    if compressed:
        rle = pycocotools.mask.encode(np.asfortranarray(mask))
        return dict(rle, counts=rle['counts'].decode())
    changes = np.flatnonzero(np.diff(mask.ravel('F'), prepend=0))
    return dict(size=list(mask.shape), counts=np.diff(changes, prepend=0, append=mask.size).tolist())


@each_rule
def test_a_gently_sloping_edge_is_flat_in_a_mask_too(rule):
    mask = cv2.fillPoly(np.zeros((200, 200), np.uint8), [np.array([[20, 20], [180, 22], [180, 150], [20, 150]])], 1)
    np.testing.assert_allclose(extreme_points.from_mask(mask, rule)[0], [100, 20], atol=1)


RECTANGLE_MASK = np.pad(np.ones((60, 40), np.uint8), ((20, 0), (10, 50)))


@pytest.mark.parametrize('clicks', [MIDPOINTS[::-1], np.ravel(MIDPOINTS).tolist()])
def test_clicks_may_come_in_any_order(clicks):
    assert extreme_points.from_clicks(clicks).tolist() == MIDPOINTS


def test_clicks_on_corners_are_each_used_once():
    clicks = [[0, 0], [0, 9], [9, 9], [9, 0]]
    assert extreme_points.from_clicks(clicks).tolist() == clicks


def dataset_of(folder, extras, **options):
    annotations = [dict(image_id=1, category_id=7, bbox=[10, 20, 40, 60], **extra) for extra in extras]
    images = [dict(id=1, file_name='a.jpg', width=100, height=80)]
    (folder / 'a.json').write_text(
        json.dumps(dict(images=images, annotations=annotations, categories=[dict(id=7, name='a')]))
    )
    pipeline = [dict(type='LoadExtremePoints'), *options.pop('steps', ()), dict(type='PackExtremeInputs')]
    cfg = dict(
        type='ExtremePointDataset',
        ann_file=str(folder / 'a.json'),
        metainfo=dict(classes=['a']),
        pipeline=pipeline,
    )
    return DATASETS.build(dict(cfg, data_prefix=dict(img=''), **options))


OUTLINED = [
    dict(segmentation=[RECTANGLE.ravel().tolist()]),
    dict(segmentation=RECTANGLE.ravel().tolist()),
    dict(segmentation=rle_of(RECTANGLE_MASK)),
    dict(segmentation=rle_of(RECTANGLE_MASK, compressed=False)),
    dict(segmentation=[[0, 0, 5, 0, 5, 5]], extreme_points=MIDPOINTS),
]
BOX_ONLY = [
    {},
    *(dict(segmentation=nothing) for nothing in ([], [[]], None, [[0] * 6], [[1, 2]], rle_of(0 * RECTANGLE_MASK))),
]


def test_every_kind_of_annotation_mixed_in_one_file(tmp_path):
    gt = dataset_of(tmp_path, OUTLINED + BOX_ONLY, side_midpoints=True)[0]['data_samples'].gt_instances
    assert gt.extreme_points.tolist() == [MIDPOINTS] * len(OUTLINED + BOX_ONLY)
    assert gt.bboxes.tensor.unique(dim=0).tolist() == [[10, 20, 50, 80]]


@pytest.mark.parametrize('extra', BOX_ONLY)
def test_a_bare_box_is_refused_before_training_unless_the_config_allows_it(tmp_path, extra):
    with pytest.raises(ValueError, match=r'a\.jpg.*side_midpoints=True'):
        dataset_of(tmp_path, [*OUTLINED, extra])


def test_malformed_clicks_are_named(tmp_path):
    with pytest.raises(ValueError, match=r'a\.jpg.*four'):
        dataset_of(tmp_path, [dict(extreme_points=[1, 2, 3])])


@pytest.mark.parametrize('as_objects', [True, False])
def test_crowds(tmp_path, as_objects):
    dataset = dataset_of(tmp_path, [dict(OUTLINED[2], iscrowd=1)], steps=[dict(type='CrowdsAsObjects')] * as_objects)
    sample = dataset[0]['data_samples']
    assert (len(sample.gt_instances), len(sample.ignored_instances)) == (as_objects, not as_objects)


TRANSFORMS = [
    dict(type='Resize', scale=(300, 170)),
    dict(type='RandomResize', scale=(260, 260), ratio_range=(0.8, 1.4), keep_ratio=True),
    dict(type='ResizeToFit', long_side=280),
    dict(type='RandomFlip', prob=1.0, direction=['horizontal', 'vertical', 'diagonal']),
    dict(type='RandomFlip', prob=1.0),
    dict(type='RandomCrop', crop_size=(0.85, 0.85), crop_type='relative', allow_negative_crop=True),
    dict(type='Pad', size_divisor=64),
    dict(type='Expand', ratio_range=(1, 1.5), prob=1),
    dict(type='RandomWindow', size=260),
    dict(type='MinIoURandomCrop', min_crop_size=0.9),
    dict(
        type='RandomCenterCropPad',
        crop_size=(260, 260),
        mean=[0] * 3,
        std=[1] * 3,
        to_rgb=False,
        test_pad_mode=None,
    ),
]


@pytest.mark.parametrize('seed', range(40))
def test_points_stay_on_their_pixels_through_any_chain_of_transforms(seed):
    np.random.seed(seed)
    image, instances = np.zeros((200, 240, 3), np.float32), []
    for label in range(3):  # one to a colour channel, so that they may overlap
        x, y = np.random.randint(45, 155, 2)
        top, left, bottom, right = np.random.randint(-8, 9, 4)
        kite = np.array([[x + top, y - 30], [x - 35, y + left], [x + bottom, y + 30], [x + 35, y + right]])
        image[..., label] = cv2.fillPoly(np.zeros((200, 240), np.uint8), [kite], 255)
        instances.append(dict(bbox=[0, 0, 1, 1], bbox_label=label, ignore_flag=0, mask=[kite.ravel().tolist()]))
    steps = [TRANSFORMS[index] for index in np.random.permutation(len(TRANSFORMS))[:4]]
    pipeline = Compose([dict(type='LoadExtremePoints'), *steps, dict(type='PackExtremeInputs')])
    packed = pipeline(dict(img=image, img_shape=(200, 240), instances=instances))

    gt = packed['data_samples'].gt_instances
    torch.testing.assert_close(gt.bboxes.tensor, ops.extreme_points_to_boxes(gt.extreme_points))
    assert (gt.extreme_points >= 0).all()
    assert (gt.extreme_points <= torch.tensor(packed['inputs'].shape[:0:-1])).all()
    for label, points, (x1, y1, x2, y2) in zip(gt.labels, gt.extreme_points, gt.bboxes.tensor):
        mask = (packed['inputs'][label] > 100).numpy()
        if mask.sum() < 0.48 * (x2 - x1) * (y2 - y1) or not mask.any():
            continue  # a crop left mostly the empty corner of the box
        seen = extreme_points.from_mask(mask)
        whole = mask.sum() < 0.53 * (x2 - x1) * (y2 - y1)
        for side in range(4):
            axis = 1 - side % 2
            assert abs(points[side, axis] - seen[side, axis]) < 6
            assert not whole or abs(points[side, 1 - axis] - seen[side, 1 - axis]) < 6


def test_a_crop_clips_each_coordinate_alone():
    steps = [
        dict(type='LoadExtremePoints'),
        dict(type='RandomCrop', crop_size=(25, 80)),
        dict(type='PackExtremeInputs'),
    ]
    pipeline = Compose(steps)
    pipeline.transforms[1]._rand_offset = lambda margin: (0, 0)
    instances = [dict(bbox=[0, 0, 1, 1], bbox_label=0, ignore_flag=0, extreme_points=MIDPOINTS)]
    gt = pipeline(dict(img=np.zeros((80, 100, 3), np.uint8), instances=instances))['data_samples'].gt_instances
    assert gt.extreme_points.tolist() == [[[25, 20], [10, 50], [25, 80], [25, 50]]]


def test_rotation_is_refused():
    instances = [dict(bbox=[0, 0, 1, 1], bbox_label=0, ignore_flag=0, extreme_points=MIDPOINTS)]
    with pytest.raises(NotImplementedError, match='rotated'):
        Compose([dict(type='LoadExtremePoints'), dict(type='RandomAffine')])(
            dict(img=np.zeros((80, 100, 3), np.uint8), instances=instances)
        )


@pytest.mark.parametrize('shape', [(1, 1), (3, 2000), (600, 600)])
def test_the_window_ends_when_the_only_box_is_off_the_image(shape):
    instances = [dict(bbox=[5000, 5000, 5100, 5100], bbox_label=0, ignore_flag=0)]
    steps = [dict(type='LoadAnnotations'), dict(type='RandomWindow', ratios=[1])]
    result = Compose(steps)(dict(img=np.zeros((*shape, 3), np.uint8), instances=instances))
    assert result['img'].shape == (511, 511, 3)
    assert len(result['gt_bboxes']) == len(result['gt_bboxes_labels']) == 0


def test_lighting_on_a_worked_example(monkeypatch):
    monkeypatch.setattr(np.random, 'permutation', range)
    monkeypatch.setattr(np.random, 'uniform', lambda low, high: high)
    monkeypatch.setattr(np.random, 'normal', lambda scale, size: np.array([scale, 0, 0]))
    result = RandomLighting(strength=1)(dict(img=np.array([[[10] * 3, [30] * 3]], np.uint8)))['img']
    # Doubling brightness, contrast about 20 and saturation about the pixel: 10, 20, 20, 30 and 30, 60, 100, 170.
    shift = 25.5 * 0.2141788 * np.array([-0.58752847, -0.5832747, -0.56089297])
    np.testing.assert_allclose(result[0], [30 + shift, 170 + shift], rtol=1e-5)


@pytest.mark.golden
def test_golden_polygons_and_masks(golden):
    arrays = golden('extreme_points', grouped=False)
    parts = np.split(arrays['vertices'], np.cumsum(arrays['part_length'])[:-1])
    for index, (cyclic, theirs) in enumerate(zip(arrays['points_cyclic'], arrays['points'])):
        points = extreme_points.from_polygons(
            [part for part, owner in zip(parts, arrays['part_object']) if owner == index]
        )
        np.testing.assert_array_equal(points[range(4), [1, 0, 1, 0]], theirs[range(4), [1, 0, 1, 0]])
        if arrays['cyclic_defined'][index]:
            np.testing.assert_array_equal(points, cyclic)
    for mask, theirs in zip(arrays['masks'], arrays['mask_points']):
        # The same sides; theirs name the last row and column, and ours enclose them.
        sides = extreme_points.from_mask(mask)[range(4), [1, 0, 1, 0]]
        np.testing.assert_array_equal(sides, theirs[range(4), [1, 0, 1, 0]] + [0, 0, 1, 1])
