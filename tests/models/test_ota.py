import math

import pytest
import torch
from mmdet.models.task_modules import MlvlPointGenerator, SimOTAAssigner

from afplugins.models import Grid, LeanSimOTAAssigner, OTAAssigner, PaddedObjects
from tests.helpers import STRIDES, LargestTensor, dense_scene, meta, objects, pyramid, small_model
from tests.oracles import ota as oracle


@pytest.mark.parametrize(('count', 'classes'), [(1, 1), (3, 5), (12, 3), (40, 8)])
@pytest.mark.parametrize('seed', range(3))
def test_ota_equals_the_literal_rule(count, classes, seed):
    torch.manual_seed(seed)
    pred, gt = dense_scene(count, classes, side=256)
    fields = pred.scores, pred.bboxes, pred.priors[:, :2], pred.priors[:, 2], gt.bboxes
    expected = oracle.assign(*(field.double() for field in fields), gt.labels)
    assert (expected >= 0).sum() >= count
    assert torch.equal(OTAAssigner().assign(pred, gt).gt_inds - 1, expected)


def test_padding_changes_no_images_assignment():
    (first, few), (second, many) = dense_scene(2, 3, 128), dense_scene(9, 3, 128)
    preds, gts = [first, second, first], [few, many, objects([])]
    grid = Grid(first.priors, first.priors[:, :2], first.priors[:, 2])
    fields = (torch.stack([pred.get(name) for pred in preds]) for name in ('scores', 'bboxes'))
    together = OTAAssigner().assign_owners(*fields, PaddedObjects.from_instances(gts), grid, 5)
    assert torch.equal(together + 1, torch.stack([OTAAssigner().assign(*pair).gt_inds for pair in zip(preds, gts)]))


def test_ota_with_more_supply_than_locations_extreme_logits_and_an_empty_region():
    pred, _ = dense_scene(1, 2, side=32)
    pred = pred[16:]  # seven locations
    pred.scores = 20 * pred.scores.sign()
    pred.bboxes[:] = torch.tensor([1, 1, 31, 31])
    owners = OTAAssigner().assign(pred, objects([[5, 5, 7, 7]] + [[1, 1, 31, 31]] * 5)).gt_inds - 1
    assert 0 not in owners
    assert (owners[:5] > 0).any()
    assert (owners[5:] == -1).all()  # these lie outside every box


@pytest.mark.parametrize('kind', [OTAAssigner, LeanSimOTAAssigner])
def test_no_tensor_has_objects_by_locations_by_classes(kind):
    pred, gt = dense_scene(500, 80, side=640)
    pred.scores = pred.scores if kind is OTAAssigner else pred.scores.sigmoid()
    with LargestTensor() as largest:
        assert kind().assign(pred, gt).gt_inds.max() > 450
    assert largest.numel <= 500 * len(pred)


@pytest.mark.parametrize('count', [0, 1, 7, 40])
@pytest.mark.parametrize('seed', range(3))
def test_lean_simota_equals_mmdets(count, seed):
    torch.manual_seed(seed)
    pred, gt = dense_scene(count, 4, side=256)
    pred.scores = pred.scores.sigmoid()
    ours, stock = (kind().assign(pred, gt) for kind in (LeanSimOTAAssigner, SimOTAAssigner))
    assert torch.equal(ours.gt_inds, stock.gt_inds)
    assert torch.equal(ours.labels, stock.labels)
    torch.testing.assert_close(ours.max_overlaps, stock.max_overlaps.clamp(min=0))


def flat_outputs(class_logit, distance, iou_logit):
    return [
        [torch.full_like(level, value) for level in pyramid(1, 16, 16, width)]
        for value, width in ((class_logit, 1), (distance, 4), (iou_logit, 1))
    ]


def test_the_heads_losses_on_a_worked_example():
    head = small_model('ota', num_classes=1).bbox_head
    assert len(Grid.of(MlvlPointGenerator(STRIDES), pyramid(1, 16, 16)).points) == 8
    # Only the point (4, 4) lies in the box. It predicts (0, 0, 8, 8): the IoU is 36 / 64, and so is the GIoU.
    losses = head.loss_by_feat(*flat_outputs(0.0, 0.5, 1.0), [objects([1, 1, 7, 7])], [meta(16, 16)])
    assert losses['loss_cls'].item() == pytest.approx((0.25 + 7 * 0.75) * 0.25 * math.log(2))
    assert losses['loss_bbox'].item() == pytest.approx(2 * (1 - 36 / 64))
    assert losses['loss_iou'].item() == pytest.approx(0.5 * (math.log(1 + math.e) - 36 / 64))


def test_a_score_is_the_geometric_mean_and_distances_are_in_strides():
    head = small_model('ota', num_classes=1).bbox_head
    outputs = flat_outputs(-9.0, 0.25, math.log(0.32 / 0.68))
    outputs[0][0][0, 0, 0, 1] = 0
    (found,) = head.predict_by_feat(*outputs, batch_img_metas=[meta(16, 16)])
    assert found.bboxes.tolist() == [[10, 2, 14, 6]]
    assert found.scores.item() == pytest.approx(0.4)
