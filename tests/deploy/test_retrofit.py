import pytest
import torch
from mmdet.apis import inference_detector
from mmdet.registry import MODELS, RUNNERS
from mmengine import Config

import afplugins
from afplugins.datasets.shapes import write_shapes
from afplugins.deploy.loading import load_detector
from afplugins.deploy.onnx_export import export_onnx
from afplugins.deploy.retrofit import adapter_for
from afplugins.evaluation.scoring import LabelledImages
from tests.helpers import (
    as_rows,
    assert_same_rows,
    batch,
    invoke,
    losses_of,
    meta,
    objects,
    pyramid,
    quick_config,
    small_model,
)

BASES = {'fcos': 'fcos/fcos', 'atss': 'atss/atss'} | {
    name: f'retrofit/{name}' for name in ('gfl', 'vfnet', 'yolox', 'rtmdet', 'reppoints', 'fsaf')
}
DEFORMABLE = ('vfnet', 'reppoints')


def stock_and_adapted(name):
    stock = small_model(f'{BASES[name]}_r18_fpn_small.py')
    head = dict(type=adapter_for(type(stock.bbox_head)), center_radius=1.5, selector=dict(type='ScoreAwareSelector'))
    adapted = small_model(f'{BASES[name]}_r18_fpn_small.py', **{f'model.bbox_head.{key}': head[key] for key in head})
    for parameter in stock.bbox_head.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    assert not adapted.load_state_dict(stock.state_dict(), strict=False).unexpected_keys
    return stock, adapted


@pytest.mark.parametrize('name', BASES)
def test_an_adapter_reads_the_scores_and_boxes_that_the_stock_head_predicts(name):
    stock, adapted = stock_and_adapted(name)
    maps = stock.eval().extract_feat(torch.randn(2, 3, 64, 96))
    cfg = Config(dict(score_thr=0, nms_pre=10_000, max_per_img=10_000, nms=None))
    with torch.no_grad():
        expected = stock.bbox_head.predict_by_feat(
            *stock.bbox_head(maps), batch_img_metas=[meta(64, 96)] * 2, cfg=cfg, with_nms=False
        )[1]
        for training in (False, True):  # some heads return other things in training
            adapted.bbox_head.eval().training = training
            found = adapted.bbox_head.candidates(adapted.bbox_head(maps), dict(with_selector=False))
            scores = found.logits[1].sigmoid() * found.factors[1, :, None]
            boxes = found.boxes[1]
            if name == 'yolox':  # one class a location, and no clipping
                rows = torch.cat([boxes, *(column[:, None] for column in scores.max(dim=1))], dim=1)
            else:
                boxes = boxes.clamp(min=0).minimum(torch.tensor([96, 64] * 2))
                rows = torch.cat(
                    [torch.cat([boxes, scores[:, [c]], torch.full((len(boxes), 1), c)], 1) for c in range(3)]
                )
            assert_same_rows(rows, as_rows(expected), atol=1e-3)


@pytest.mark.parametrize('name', BASES)
def test_an_adapted_head_also_trains_together_with_its_base(name):
    stock, adapted = stock_and_adapted(name)
    data = batch([objects([8, 8, 56, 50]), objects([])], 64, 64)
    theirs, ours = (model.parse_losses(losses_of(model.train(), data))[1] for model in (stock, adapted))
    assert all(torch.equal(ours[key], theirs[key]) for key in theirs if key != 'loss')
    assert ours['loss_pss'] > 0


@pytest.mark.parametrize('name', [name for name in BASES if name not in (*DEFORMABLE, 'fcos', 'atss')])
def test_an_adapted_head_exports(name, tmp_path):
    export_onnx(stock_and_adapted(name)[1], tmp_path / 'a.onnx')
    assert (tmp_path / 'a.onnx').stat().st_size > 10**7


@pytest.mark.parametrize(
    'name', [pytest.param(name, marks=() if name == 'gfl' else pytest.mark.slow) for name in BASES]
)
def test_a_retrofit_loses_the_duplicates_and_keeps_the_base(name, tmp_path):
    write_shapes(tmp_path / 'data', num_train=2, num_val=1, size=(128, 96))
    # At 128 pixels these two assigners can give a small object's cells to its neighbour.
    long_side = 192 if name in ('yolox', 'rtmdet') else 128
    config = quick_config(tmp_path, 'fcos', tmp_path / 'data', epochs=200, long_side=long_side)
    config.write_text(config.read_text().replace('fcos/fcos', BASES[name]))
    cfg = Config.fromfile(config)
    cfg.merge_from_dict({'model.backbone.base_channels': 16, 'model.neck.in_channels': [16, 32, 64, 128]})
    cfg.merge_from_dict({'optim_wrapper.optimizer.lr': 3e-3, 'default_hooks.checkpoint.interval': 200})
    cfg.update(log_level='ERROR', val_cfg=None, val_dataloader=None, val_evaluator=None)
    cfg.test_dataloader.dataset.split = cfg.test_evaluator.split = 'train'
    cfg.test_evaluator = [cfg.test_evaluator, dict(type='DuplicateMetric')]
    RUNNERS.build(cfg).train()
    base = tmp_path / 'run' / 'fcos.py', tmp_path / 'run' / 'epoch_200.pth'

    assert invoke('retrofit', *base, '-o', tmp_path / 'pss.py').exit_code == 0
    cfg = Config.fromfile(tmp_path / 'pss.py')
    assert (cfg.work_dir, cfg.train_cfg.max_epochs) == (None, 100)
    cfg.merge_from_dict({'work_dir': str(tmp_path / 'pss'), 'default_hooks.checkpoint.interval': 100})
    runner = RUNNERS.build(cfg)
    head = runner.train().bbox_head
    selected = runner.test()
    head.test_cfg = dict(with_selector=False)
    assert selected['duplicates/duplicate_rate'] == 0 < runner.test()['duplicates/duplicate_rate']
    assert selected['coco/bbox_mAP_50'] > 0.9

    before, after = (load_detector(base[0], file) for file in (base[1], tmp_path / 'pss' / 'epoch_100.pth'))
    assert all(map(torch.equal, before.state_dict().values(), after.state_dict().values()))
    image, _ = LabelledImages(before)[0]
    assert torch.equal(*(as_rows(inference_detector(model, image).pred_instances) for model in (before, after)))


@pytest.mark.parametrize('stock', ['yolox/yolox_tiny_8xb8-300e_coco.py', 'rtmdet/rtmdet_tiny_8xb32-300e_coco.py'])
def test_a_stock_recipe_loses_its_mosaics_hooks_and_schedule(stock, shapes, tmp_path):
    cfg = Config.fromstring(f"_base_ = 'mmdet::{stock}'", '.py')
    data = dict(data_root=str(shapes), ann_file='annotations/train.json', data_prefix=dict(img='train/'))
    inner = cfg.train_dataloader.dataset.get('dataset', cfg.train_dataloader.dataset)
    inner.update(data, metainfo=dict(classes=('triangle', 'rectangle', 'ellipse')))
    cfg.merge_from_dict(
        {'model.bbox_head.num_classes': 3, 'train_dataloader.batch_size': 2, 'train_dataloader.num_workers': 0}
    )
    cfg.train_dataloader.persistent_workers = False
    cfg.update(val_cfg=None, val_dataloader=None, val_evaluator=None)
    cfg.dump(tmp_path / 'stock.py')
    weights = MODELS.build(cfg.model).state_dict()
    for key in weights:
        weights[key] *= 'conv_reg' not in key  # untrained sizes would overflow
    torch.save({**weights, 'data_preprocessor.mean': torch.ones(3), 'ema_step': torch.ones(1)}, tmp_path / 'stock.pth')
    assert invoke('retrofit', tmp_path / 'stock.py', tmp_path / 'stock.pth', '-o', tmp_path / 'pss.py').exit_code == 0

    cfg = Config.fromfile(tmp_path / 'pss.py')
    assert 'Mosaic' not in str(cfg.train_dataloader)
    cfg.merge_from_dict({'work_dir': str(tmp_path), 'train_cfg.max_epochs': 1, 'train_dataloader.dataset.indices': 2})
    trained = RUNNERS.build(cfg).train().state_dict()
    assert all(torch.equal(trained[key], weights[key]) for key in weights)


@pytest.mark.parametrize(
    ('name', 'message'), [('centernet', 'SelectorMixin, SafeCenterNetHead'), ('pss-fcos', 'already')]
)
def test_other_heads_get_a_message(name, message, trained, tmp_path):
    assert message in invoke('retrofit', *trained(name), '-o', tmp_path / 'pss.py').output
    assert not (tmp_path / 'pss.py').exists()


def test_a_subclass_of_a_stock_head_does_not_get_its_parents_adapter():
    with pytest.raises(ValueError, match='no adapter'):
        adapter_for(MODELS.get('NASFCOSHead'))
    assert adapter_for(MODELS.get('RTMDetHead')) == afplugins.models.RTMDetPSSHead.__name__


def test_neither_a_run_is_overwritten_nor_a_half_loaded_base_frozen(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    invoke('retrofit', *trained('fcos'), '-o', 'pss.py')
    cfg = Config.fromfile('pss.py')
    cfg.merge_from_dict({'work_dir': 'work_dirs/pss', 'model.bbox_head.stacked_convs': 3})
    with pytest.raises(ValueError, match='does not fit'):
        RUNNERS.build(cfg).train()
    assert 'holds a run' in invoke('retrofit', *trained('fcos'), '-o', 'other/pss.py').output


def test_yolox_offers_the_selector_the_cell_that_holds_a_small_object():
    head = stock_and_adapted('yolox')[1].bbox_head
    region = head.grid(pyramid(1, 32, 32)[:3]).center_region(torch.tensor([[[9.0, 9, 15, 15]]]), 1.5)
    assert region.flatten().nonzero().tolist() == [[1 * 4 + 1]]
