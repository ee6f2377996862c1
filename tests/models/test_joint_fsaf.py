import pytest
import torch
from mmdet.models import RetinaHead
from mmengine import ConfigDict
from mmengine.structures import InstanceData

from afplugins import ops
from afplugins.models import Grid
from afplugins.models.task_modules.suppression import suppress
from tests.helpers import as_rows, assert_same_rows, meta, objects, pyramid, random_boxes, small_model
from tests.oracles import fsaf as oracle


def head_and_outputs(images, side, **changes):
    head = small_model('fsaf-joint', **changes).bbox_head
    anchor_logits, deltas, logits = (pyramid(images, side, side, width) for width in (27, 36, 3))
    return head, (anchor_logits, deltas, logits, [level.abs() for level in pyramid(images, side, side, 4)])


@pytest.mark.parametrize('rule', ['online', 'size'])
@pytest.mark.parametrize('seed', range(3))
def test_the_free_branchs_losses_equal_the_literal_rule(rule, seed):
    torch.manual_seed(seed)
    head, outputs = head_and_outputs(2, 384, **{'model.train_cfg.level_selector.rule': rule})
    gts = [objects(random_boxes(count, 384), torch.randint(3, (count,))) for count in (9, 2)]
    gts[1].bboxes[0] = torch.tensor([11, 21, 370, 350])
    losses = head.loss_by_feat(*outputs, gts, [meta(384, 384)] * 2)

    _, points, strides = Grid.of(head.point_generator, outputs[2])
    cells = torch.cat([points, strides[:, None]], dim=1).tolist()
    logits, distances = map(ops.flatten_levels, outputs[2:])
    boxes = points.repeat(1, 2) + distances * 4 * strides[:, None] * torch.tensor([-1, -1, 1, 1])
    sums = [oracle.losses(*image, cells, gt.bboxes, gt.labels, rule) for *image, gt in zip(logits, boxes, gts)]
    loss_cls, loss_bbox, count = map(sum, zip(*sums))
    torch.testing.assert_close(losses['loss_free_cls'], 0.5 * loss_cls / count)
    torch.testing.assert_close(losses['loss_free_bbox'], 0.5 * loss_bbox / count)
    stock = RetinaHead.loss_by_feat(head, *outputs[:2], gts, [meta(384, 384)] * 2)
    torch.testing.assert_close({key: losses[key] for key in stock}, stock)


def test_a_crowd_is_no_background():
    head, outputs = head_and_outputs(1, 64)
    crowd = InstanceData(bboxes=torch.tensor([[0.0, 0, 128, 128]]))
    assert head.loss_by_feat(*outputs, [objects([])], [meta(64, 64)], [crowd])['loss_free_cls'] == 0


def test_either_branch_or_both_meet_in_one_nms():
    head, outputs = head_and_outputs(2, 96)
    cfg = ConfigDict(head.test_cfg, score_thr=0.8, max_per_img=5000)
    metas = [meta(96, 80, scale_factor=(2, 2))] * 2

    def found(**changes):
        return head.predict_by_feat(*outputs, batch_img_metas=metas, cfg=dict(cfg, **changes), rescale=True)[1]

    stock = RetinaHead.predict_by_feat(head, *outputs[:2], batch_img_metas=metas, cfg=cfg, rescale=True)[1]
    assert_same_rows(as_rows(found(branch='anchor')), as_rows(stock))
    branches = [found(branch=branch, with_nms=False) for branch in ('anchor', 'free')]
    assert 0 < len(branches[1]) <= sum((level[1].sigmoid() > 0.8).sum() for level in outputs[2])
    assert_same_rows(as_rows(found()), as_rows(suppress(InstanceData.cat(branches), cfg.nms, -1)))
    with pytest.raises(ValueError, match='branch'):
        found(branch='anchors')


def test_both_branches_read_the_same_towers():
    head, maps = small_model('fsaf-joint').bbox_head, pyramid(1, 32, 32, 96)
    _, _, logits, distances = head(maps)
    torch.testing.assert_close(logits[0], head.free_cls(torch.nn.Sequential(*head.cls_convs)(maps[0])))
    torch.testing.assert_close(distances[0], head.free_reg(torch.nn.Sequential(*head.reg_convs)(maps[0])).relu())
