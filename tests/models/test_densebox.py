import json
import math
import shutil

import numpy as np
import pytest
import torch
from mmdet.registry import DATASETS, MODELS
from mmengine.structures import InstanceData

from afplugins import ops
from afplugins.datasets import DenseBoxPatch
from afplugins.models import DenseBoxHead, PaddedObjects
from afplugins.models.task_modules.disc_targets import disc_owners, landmark_discs
from tests.helpers import as_rows, batch, losses_of, meta, objects, random_boxes, small_model

POINTS = torch.cartesian_prod(torch.arange(20), torch.arange(20)).flip(1) + 0.5
BOX = [26, 22, 42, 46]  # its centre is that of pixel (8, 8), and its disc of radius 1.2 holds five pixels


@pytest.mark.parametrize('seed', range(3))
def test_discs_and_the_grey_zone_equal_the_definition(seed):
    torch.manual_seed(seed)
    boxes = random_boxes(8, 20)
    (owners,) = disc_owners(PaddedObjects.from_instances([objects(boxes)]), POINTS, 0.3)
    for point, owner in zip(POINTS.tolist(), owners):
        covering = [
            (distance, index)
            for index, (x1, y1, x2, y2) in enumerate(boxes.tolist())
            if (distance := math.dist(point, ((x1 + x2) / 2, (y1 + y2) / 2)))
            <= max(0.3 * min(x2 - x1, y2 - y1), 0.5**0.5)
        ]
        assert owner == min(covering, default=(0, -1))[1]
    near = torch.cdist(POINTS, POINTS[owners >= 0]).amin(dim=1) <= 2.001
    assert torch.equal(ops.dilate((owners >= 0).view(20, 20), 2).flatten(), near)


@pytest.mark.parametrize(('count', 'hard'), [(10, 5), (100, 20), (5000, 20)])
def test_half_of_the_negatives_come_from_the_hardest_hundredth(count, hard):
    losses, eligible = torch.arange(4000.0), torch.arange(4000) < 2000
    mined = ops.mine_negatives(losses, eligible, torch.tensor(count), most=4000)
    assert (mined.sum(), mined[1980:2000].sum(), mined[2000:].sum()) == (min(count, 2000), hard, 0)
    assert count > 2000 or not torch.equal(mined, ops.mine_negatives(losses, eligible, torch.tensor(count), 4000))


def test_the_losses_on_a_worked_example():
    head = DenseBoxHead(2, 1, min_negatives=0)
    scores = torch.full((1, 2, 20, 20), 0.2)
    rows, columns = (torch.arange(20) - 8).abs()[:, None], (torch.arange(20) - 8).abs()
    scores[0, 1, rows + columns <= 3] = 9  # the grey zone
    scores[0, 1, 7:10, 8] = scores[0, 1, 8, 7:10] = 0.6
    offsets = torch.tensor([8, 12, -8, -12])[:, None, None].expand(1, 4, 20, 20) / 50  # right for the middle pixel
    losses = head.loss_by_feat([scores], [offsets], [objects(BOX, [1])], [meta(80, 80)])
    assert losses['loss_score'].item() == pytest.approx((5 * 0.4**2 + 5 * 0.2**2) / 10)
    assert losses['loss_offset'].item() == pytest.approx(3 * 4 * 2 * (4 / 50) ** 2 / 10)

    scores[0, 1, 8, 8] = 11
    (found,) = head.predict_by_feat([scores], [offsets], batch_img_metas=[meta(80, 80)], cfg=dict(score_thr=10))
    torch.testing.assert_close(as_rows(found), torch.tensor([[*BOX, 11.0, 1]]))


def test_an_empty_patch_still_trains_and_a_crowd_does_not():
    head, outputs = DenseBoxHead(1, 1), ([torch.full((1, 1, 9, 9), 0.5)], [torch.zeros(1, 4, 9, 9)])
    truth, crowd = ([objects([])], [meta(36, 36)]), InstanceData(bboxes=torch.tensor([[0.0, 0, 36, 36]]))
    assert head.loss_by_feat(*outputs, *truth)['loss_score'] == 0.25
    assert head.loss_by_feat(*outputs, *truth, [crowd])['loss_score'] == 0


def test_landmarks_are_optional_for_each_object_and_each_point():
    padded = PaddedObjects.from_instances([objects([[0, 0, 8, 8], [10, 10, 12, 13]])])
    marks = torch.tensor([[[[2.5, 4.5, 2], [0, 0, 0]], [[0, 0, 0], [0, 0, 0]]]])
    positive, unknown = landmark_discs(padded, marks, POINTS, 1)
    assert positive.view(2, 20, 20).nonzero().tolist() == [[0, 3, 2], [0, 4, 1], [0, 4, 2], [0, 4, 3], [0, 5, 2]]
    assert unknown[0].sum(dim=1).tolist() == [6, 64 + 6]


def test_the_landmark_and_refine_losses_and_the_refined_score():
    head, gt = DenseBoxHead(1, 1, num_landmarks=1, min_negatives=0), objects(BOX)
    gt.keypoints = torch.tensor([[[30.0, 30, 1]]])
    outputs = [torch.full((1, 1, 20, 20), value) for value in (0.5, 0.1, 0.8)], [torch.zeros(1, 4, 20, 20)]
    losses = head.loss_by_feat(*outputs, [gt], [meta(80, 80)])
    assert losses['loss_landmark'].item() == pytest.approx(0.5 * (0.9**2 + 0.1**2) / 2)
    assert losses['loss_refine'].item() == pytest.approx((0.2**2 + 0.8**2) / 2)
    assert (head.candidates(*outputs).logits == 0.8).all()
    head.min_negatives = 16
    assert head.loss_by_feat(*outputs, [objects([0, 0, 80, 80])], [meta(80, 80)])['loss_landmark'] == 0


def test_a_model_with_landmarks_trains_on_objects_without_them():
    model = small_model('densebox', **{'model.bbox_head.num_landmarks': 2}).train()
    model.parse_losses(losses_of(model, batch([objects(BOX), objects([])])))[0].backward()
    assert all(p.grad is not None for p in model.parameters() if p.requires_grad)


def test_a_patch_shows_an_object_at_the_height_and_moves_its_landmarks():
    image = np.zeros((300, 400, 3), np.uint8)
    image[100:200, 120:180, 0] = 255
    image[110:130, 125:145, 1] = 255  # the left landmark
    boxes = [[120, 100, 180, 200], [190, 140, 210, 160]]
    instances = [dict(bbox=box, bbox_label=label, ignore_flag=0) for label, box in enumerate(boxes)]
    instances[0]['keypoints'] = [135, 120, 2, 0, 0, 0]
    patch, sides = DenseBoxPatch(object_prob=1, num_landmarks=2, flip_pairs=[(0, 1)]), set()
    for _ in range(20):
        cut = patch(dict(img=image, instances=instances))
        ((x1, y1, x2, y2),) = cut['gt_bboxes']  # the other is of another scale
        assert 40 <= y2 - y1 <= 62.5
        assert max(abs(x1 + x2 - 240), abs(y1 + y2 - 240)) <= 2 * 25
        if cut['gt_bboxes_labels'] == [0]:
            rows, columns = np.nonzero(cut['img'][..., 0] > 127)
            np.testing.assert_allclose(
                [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], [x1, y1, x2, y2], atol=1
            )
            x, y, _ = cut['gt_keypoints'][0, side := cut['gt_keypoints'][0, :, 2].argmax()]
            assert cut['img'][int(y), int(x), 1] == 255
            assert side == (x > (x1 + x2) / 2)
            sides.add(side)
    assert sides == {0, 1}


def test_half_of_the_patches_are_random():
    data = dict(
        img=np.zeros((2000, 2000, 3), np.uint8), instances=[dict(bbox=[0, 0, 9, 9], bbox_label=0, ignore_flag=0)]
    )
    assert 80 < sum(len(DenseBoxPatch(size=32, shift=0)(dict(data))['gt_bboxes']) for _ in range(200)) < 120


@pytest.mark.parametrize(
    'files',
    [
        dict(ann_file='annotations/train.json', data_prefix=dict(img='train')),
        dict(split='train', data_prefix=dict(img='')),
    ],
)
def test_coco_keypoints_reach_the_head(files, shapes, tmp_path):
    root = shutil.copytree(shapes, tmp_path / 'data')
    content = json.loads((root / 'annotations' / 'train.json').read_text())
    for entry in content['annotations']:
        entry['keypoints'] = [*entry['bbox'][:2], 2]
    (root / 'annotations' / 'train.json').write_text(json.dumps(content))
    steps = [
        dict(type='LoadImageFromFile'),
        dict(type='DenseBoxPatch', num_landmarks=1, object_prob=1),
        dict(type='PackKeypointInputs'),
    ]
    gt = DATASETS.build(dict(files, type='CocoByNameDataset', data_root=str(root), pipeline=steps))[0][
        'data_samples'
    ].gt_instances
    assert len(gt) > 0
    torch.testing.assert_close(gt.keypoints[:, 0, :2], gt.bboxes[:, :2], atol=1e-3, rtol=0)


def test_the_pyramid_brings_each_scales_boxes_back():
    model = small_model('densebox', num_classes=1, **{'model.scales': [0.4, 2]}).eval()

    def one_box_at_the_origin(maps):
        scores = torch.zeros_like(maps[0][:, :1])
        scores[..., 0, 0] = scores.size(-1)
        return [scores], [torch.tensor([2, 2, -14, -30])[:, None, None].expand_as(maps[0][:, :4]) / 32]

    model.bbox_head.forward = one_box_at_the_origin
    found = model.test_step(batch([objects([])], 96, 128))[0].pred_instances
    # At 0.4, the sides round to 32 and 48.
    torch.testing.assert_close(as_rows(found), torch.tensor([[0, 0, 8, 16, 64, 0], [0, 0, 16 * 128 / 48, 96, 12, 0]]))


def test_the_vgg_has_torchvisions_keys_and_fuses_to_stride_4():
    with torch.device('meta'):
        vgg = MODELS.build(dict(type='DenseBoxVGG'))
        (fused,) = MODELS.build(dict(type='UpsampleConcat'))(vgg(torch.zeros(1, 3, 240, 240)))
    assert fused.shape == (1, 768, 60, 60)
    convs = [0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25]
    assert list(vgg.state_dict())[::2] == [f'features.{index}.weight' for index in convs]
