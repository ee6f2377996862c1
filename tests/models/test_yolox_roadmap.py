import math

import pytest
import torch
from mmdet.registry import MODELS
from mmengine import Config

from afplugins.models import BestAnchorAssigner, CenterCellAssigner
from afplugins.paths import config_path
from afplugins_cli import catalog
from tests.helpers import dense_scene, meta, objects, pyramid

# The paper's parameter counts, in millions, and whether a row has mosaics.
ROWS = {
    'yolox-darknet53_1-coupled': (63.00, False),
    'yolox-darknet53_2-decoupled': (63.86, False),
    'yolox-darknet53_3-mosaic': (63.86, True),
    'yolox-darknet53_4-anchor-free': (63.72, True),
    'yolox-darknet53_5-3x3': (63.72, True),
    'yolox-darknet53': (63.72, True),
    'yolox-e2e_darknet53': (67.27, True),
}


def config(row):
    return Config.fromfile(config_path(f'yolox/{row}_300e_coco.py'))


def head_of(row):
    model = config(row).model
    head = MODELS.build(dict(model.bbox_head, num_classes=2, train_cfg=model.train_cfg, test_cfg=model.test_cfg))
    widths = [128, 256, 512] if row.endswith('-coupled') else [256] * 3
    return head, [pyramid(2, 64, 64, width)[level] for level, width in enumerate(widths)]


@pytest.mark.parametrize('row', ROWS)
def test_each_row_has_the_papers_size_and_trains_every_weight_of_its_head(row):
    cfg, (millions, mosaics) = config(row), ROWS[row]
    with torch.device('meta'):
        assert round(sum(p.numel() for p in MODELS.build(cfg.model).parameters()) / 1e6, 2) == millions
    assert (cfg.train_dataloader.dataset.skip_type_keys is None) == mosaics
    assert (cfg.custom_hooks[0].type == 'YOLOXModeSwitchHook') == mosaics
    head, maps = head_of(row)
    head.use_l1 = True
    losses = head.loss_by_feat(*head(maps), [objects([8, 8, 56, 50]), objects([])], [meta(64, 64)] * 2)
    assert losses['loss_bbox'] > 0
    sum(losses.values()).backward()
    assert all(p.grad.isfinite().all() for p in head.parameters())


def positives(assigner, box, copies=1):
    """The stride, column, row and anchor of each positive."""
    pred, _ = dense_scene(1, 1, side=256)
    maps = [pred[pred.priors[:, 2] == stride] for stride in (8, 16, 32) for _ in range(copies)]
    anchors = torch.cat([torch.full((len(part),), index % copies) for index, part in enumerate(maps)])
    pred = pred.cat(maps)
    taken = assigner.assign(pred, objects(box)).gt_inds > 0
    return [
        (s, x // s, y // s, anchor)
        for (x, y, s, _), anchor in zip(pred.priors[taken].tolist(), anchors[taken].tolist())
    ]


def test_the_centre_cell_on_the_level_for_the_size():
    assert positives(CenterCellAssigner(), [10, 20, 50, 84]) == [(8, 3, 6, 0)]
    assert positives(CenterCellAssigner(), [10, 20, 50, 85]) == [(16, 1, 3, 0)]
    assert positives(CenterCellAssigner(), [300, 20, 350, 85]) == []
    assert positives(CenterCellAssigner(1), [10, 20, 240, 30]) == [(32, x, y, 0) for y in (0, 1) for x in (2, 3, 4)]


def test_a_contested_cell_goes_to_the_nearer_centre():
    pred, _ = dense_scene(1, 1, side=64)
    row = CenterCellAssigner(1).assign(pred, objects([[0, 0, 24, 8], [10, 0, 40, 8]])).gt_inds[:8]
    assert row.tolist() == [1, 1, 2, 2, 2, 0, 0, 0]


def test_the_best_anchor_takes_the_object_and_a_zero_output_has_its_size():
    head, maps = head_of('yolox-darknet53_2-decoupled')
    assert positives(BestAnchorAssigner(head.anchors), [10, 20, 70, 66], copies=3) == [(16, 2, 2, 1)]
    for parameter in head.multi_level_conv_reg.parameters():
        parameter.data.zero_()
    cfg = Config(dict(score_thr=0))
    found, _ = head.predict_by_feat(*head(maps), batch_img_metas=[meta(64, 64)] * 2, cfg=cfg, with_nms=False)
    sides = (found.bboxes[:, 2:] - found.bboxes[:, :2]).round().unique_consecutive(dim=0)
    assert sides.tolist() == [list(anchor) for level in head.anchors for anchor in level]


@pytest.mark.parametrize('size', ['small', 'paper'])
def test_the_selector_can_choose_a_positive_at_the_edge_of_simotas_region(size):
    model = Config.fromfile(config_path(getattr(catalog.MODELS['yolox-e2e'], size))).model
    head = MODELS.build(dict(model.bbox_head, num_classes=1, train_cfg=model.train_cfg))
    outputs = [[torch.full((1, width, side, side), -9.0) for side in (32, 16, 8)] for width in (1, 4, 1, 1)]
    # Only the cell at (208, 208) fires, 2.25 strides from the centre; it predicts the box (32, 32, 240, 240).
    for maps, values in zip(outputs, ([9], [-1.75, -1.75, math.log(6.5), math.log(6.5)], [9], [9])):
        maps[2][0, :, 6, 6] = torch.tensor(values)
    losses = head.loss_by_feat(*outputs, [objects([32, 32, 240, 240])], [meta(256, 256)])
    assert losses['loss_bbox'] < 1e-3
    assert losses['loss_pss'] < 1e-3
    assert model.bbox_head.center_radius == head.POSITIVES_RADIUS
