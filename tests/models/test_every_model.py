"""What every model in the catalogue must do."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from mmcv.transforms import Compose
from mmdet.apis import inference_detector
from mmdet.registry import MODELS, RUNNERS
from mmdet.utils import get_test_pipeline_cfg
from mmengine import Config
from mmengine.dataset import pseudo_collate
from mmengine.optim import build_optim_wrapper

from afplugins.deploy.loading import load_detector
from afplugins.engine import DivergenceHook
from afplugins.paths import CONFIGS
from afplugins_cli import catalog
from tests import helpers
from tests.helpers import as_rows, assert_same_rows, batch, losses_of, objects

each_model = pytest.mark.parametrize('name', catalog.MODELS)
TWO = [[10, 10, 60, 50], [40, 30, 120, 90]]
UNCLIPPED = ('yolox', 'yolox-darknet', 'cornernet', 'centernet')  # mmdet's decoders let these boxes leave the image


def small_model(name, num_classes=3, **changes):
    return helpers.small_model(name, num_classes, narrowed=not changes, **changes)


def detecting(name):
    """An untrained model that finds something."""
    changes = {'model.test_cfg.score_thr': 0, 'model.test_cfg.tag_threshold': 9}
    changes |= {'model.k_max': 2, 'model.test_cfg.drop_border': False} if name == 'saccade' else {}
    model = helpers.small_model(
        name, 1 if name in ('saccade', 'triplet', 'extremenet') else 3, narrowed=True, **changes
    )
    for key, parameter in model.bbox_head.named_parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
        if key.endswith('bias'):
            parameter.data.clamp_(min=0.1)
    return model.eval()


@pytest.mark.parametrize('path', sorted(CONFIGS.glob('[a-z]*/*.py')), ids=lambda path: path.stem)
def test_every_config_builds_and_survives_being_saved(path):
    cfg = Config.fromfile(path)
    assert Config.fromstring(cfg.pretty_text, '.py').to_dict() == cfg.to_dict()
    assert cfg.custom_imports.imports == ['afplugins']
    assert not re.search(r"torchvision://|\btype='Coco(Dataset|Metric)'", cfg.pretty_text)
    with torch.device('meta'):
        model = MODELS.build(cfg.model)
    assert hasattr(model.bbox_head, 'selector') == path.name.startswith(('pss', 'yolox-e2e'))


@each_model
def test_hard_batches_give_finite_losses_and_a_gradient_for_every_parameter(name):
    model, keys = small_model(name).train(), set()
    odd = [[5, 5, 7, 7], [300, 300, 340, 340], [30, 30, 30, 30]]
    for boxes in ([[], []], [[]], [TWO[:1]], [TWO], [odd, []], [TWO[:1] * 2]):
        model.zero_grad()
        loss, logged = model.parse_losses(losses_of(model, batch([objects(image) for image in boxes])))
        loss.backward()
        keys.add(tuple(logged))
        assert loss.isfinite()
        assert all(p.grad is not None and p.grad.isfinite().all() for p in model.parameters() if p.requires_grad)
    assert len(keys) == 1


@each_model
def test_a_32_pixel_image_with_one_class(name):
    model = small_model(name, num_classes=1).eval()
    data = batch([objects([4, 4, 28, 28])], 32, 32)
    model.bbox_head.training = True  # but not its batch norms, which need more than one pixel
    assert model.parse_losses(losses_of(model, data))[0].isfinite()
    assert len(model.eval().test_step(data)[0].pred_instances) <= (23 if 'pss' in name else 100)


@each_model
def test_a_reloaded_model_predicts_the_same_and_a_batch_gives_what_each_image_does(name, tmp_path):
    model, data = detecting(name), batch([objects([])] * 2, 96, 96)
    (tmp_path / 'a.py').write_text(model.cfg.pretty_text)
    torch.save(dict(state_dict=model.state_dict(), meta=dict(dataset_meta=model.dataset_meta)), tmp_path / 'a.pth')
    reloaded = load_detector(tmp_path / 'a.py', tmp_path / 'a.pth', 'cpu')
    with torch.no_grad():
        together = [as_rows(sample.pred_instances) for sample in model.test_step(data)]
        for index, rows in enumerate(together):
            (alone,) = reloaded.test_step({key: part[index : index + 1] for key, part in data.items()})
            assert len(rows) > 0
            assert_same_rows(as_rows(alone.pred_instances), rows, atol=1e-2)


@each_model
def test_nan_outputs_stop_a_run(name):
    model = small_model(name).train()
    model.backbone.layer2.register_forward_hook(lambda *call: call[2] * torch.nan)
    with pytest.raises(FloatingPointError, match='diverged'):
        logged = model.parse_losses(losses_of(model, batch([objects(TWO)])))[1]
        DivergenceHook().after_train_iter(SimpleNamespace(optim_wrapper=None), 0, outputs=logged)


@each_model
@pytest.mark.parametrize(('height', 'width'), [(3648, 5472), (3, 2000), (2000, 1), (1, 1)])
def test_extreme_image_sizes(name, height, width):
    boxes = inference_detector(detecting(name), np.zeros((height, width, 3), np.uint8)).pred_instances.bboxes
    assert boxes.isfinite().all()
    if name in UNCLIPPED:
        return
    assert (boxes >= 0).all()
    assert (boxes <= torch.tensor([width, height] * 2) + 1e-2).all()


@pytest.mark.parametrize('name', ['pss-fcos', 'pss-atss'])
@pytest.mark.parametrize(
    ('backbone', 'widths'),
    [
        (dict(type='ResNet', depth=50, base_channels=8, stem_channels=8), [32, 64, 128, 256]),
        (dict(type='ResNeXt', depth=50, groups=4, base_width=4), [256, 512, 1024, 2048]),
        (dict(type='Res2Net', depth=50, base_width=4), [256, 512, 1024, 2048]),
        (dict(type='MobileNetV2', out_indices=(1, 2, 4, 6)), [24, 32, 96, 320]),
        (
            dict(type='SwinTransformer', embed_dims=24, depths=(2, 2, 2, 2), drop_path_rate=0),
            [24, 48, 96, 192],
        ),
        (
            dict(type='CSPNeXt', deepen_factor=0.167, widen_factor=0.25, out_indices=(1, 2, 3, 4)),
            [32, 64, 128, 256],
        ),
    ],
    ids=lambda value: value['type'] if isinstance(value, dict) else '',
)
def test_the_heads_train_on_stock_backbones(name, backbone, widths):
    model = small_model(name, **{'model.backbone': dict(backbone, _delete_=True), 'model.neck.in_channels': widths})
    optimizer = build_optim_wrapper(model.train(), dict(model.cfg.optim_wrapper, paramwise_cfg=None))
    stem = next(model.backbone.parameters())
    before, data = stem.clone(), batch([objects([8, 8, 56, 50])] * 2, 64, 64)
    logs = [model.train_step(data, optimizer) for _ in range(5)]
    assert logs[-1]['loss'] < logs[0]['loss']
    assert logs[-1]['loss_pss'] < logs[0]['loss_pss']
    assert not torch.equal(stem, before)


def test_a_sliver_at_the_crops_edge_does_not_reach_stock_centernet():
    model = small_model('centernet')
    steps = [step for step in model.cfg.train_dataloader.dataset.pipeline[1:] if not step.type.startswith('Random')]
    boxes = [[127.999995, 10, 128, 50], [10, 10, 60, 50]]
    instances = [dict(bbox=box, bbox_label=0, ignore_flag=0) for box in boxes]
    data = pseudo_collate([Compose(steps)(dict(img=np.zeros((128, 128, 3), np.uint8), instances=instances))])
    assert len(data['data_samples'][0].gt_instances) == 1
    assert model.parse_losses(losses_of(model, data))[0].isfinite()


@pytest.mark.gpu
@each_model
def test_losses_on_a_gpu_equal_the_cpus(name):
    model, data = small_model(name).train(), batch([objects(TWO), objects([])])
    on_cpu = model.parse_losses(losses_of(model, data))[0]
    on_gpu = model.parse_losses(losses_of(model.cuda(), data))[0]
    torch.testing.assert_close(on_gpu.cpu(), on_cpu, rtol=1e-2, atol=1e-2)
    assert model.eval().test_step(data)[0].pred_instances.bboxes.is_cuda


@pytest.mark.parametrize('name', catalog.MODELS)
def test_a_thin_strip_passes_the_paper_pipeline(name):
    cfg = Config.fromfile(CONFIGS / catalog.MODELS[name].paper)
    load, *steps = get_test_pipeline_cfg(cfg)
    pipeline = Compose([dict(load, type='mmdet.LoadImageFromNDArray'), *steps])
    for shape in ((5000, 1, 3), (1, 5000, 3)):
        assert min(pipeline(dict(img=np.zeros(shape, np.uint8), img_id=0))['inputs'].shape) >= 1


def test_fcos_proposes_boxes_and_is_scored_by_their_recall(shapes, tmp_path):
    cfg = Config.fromfile(CONFIGS / 'fcos' / 'fcos-rpn_r50-caffe_fpn_1x_coco.py')
    for loader in (cfg.train_dataloader, cfg.val_dataloader):
        loader.update(num_workers=0, persistent_workers=False)
        loader.dataset.update(data_root=str(shapes), ann_file='', data_prefix=dict(img=''), split='val')
        next(step for step in loader.dataset.pipeline if 'scale' in step).scale = (128, 96)
    cfg.val_evaluator.update(ann_file='', data_root=str(shapes), split='val')
    cfg.model.backbone.update(init_cfg=None, base_channels=8, stem_channels=8)
    cfg.model.neck.in_channels = [32, 64, 128, 256]
    cfg.merge_from_dict({'work_dir': str(tmp_path), 'train_cfg.max_epochs': 1})
    runner = RUNNERS.build(cfg)
    runner.model.bbox_head.conv_reg.register_forward_hook(lambda *call: call[2] + 2)  # untrained boxes have no size
    runner.train()
    assert 0 < runner.message_hub.get_scalar('val/coco/AR@1000').current() <= 1
