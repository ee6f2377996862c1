"""What every model in the catalogue must do."""

import numpy as np
import pytest
import torch
from mmcv.transforms import Compose
from mmdet.apis import inference_detector
from mmdet.registry import MODELS, RUNNERS
from mmengine import Config
from mmengine.dataset import pseudo_collate
from mmengine.optim import build_optim_wrapper

from afplugins.datasets.shapes import write_shapes
from afplugins.paths import CONFIGS
from afplugins_cli import catalog
from tests.helpers import NMS_FREE, batch, losses_of, objects, quick_config, small_model

OURS = [*NMS_FREE, 'extremenet', 'squeeze', 'triplet', 'saccade']
each_of_ours = pytest.mark.parametrize('name', OURS)
TWO = [[10, 10, 60, 50], [40, 30, 120, 90]]


@pytest.mark.parametrize('path', sorted(CONFIGS.glob('[a-z]*/*.py')), ids=lambda path: path.stem)
def test_every_config_builds_and_survives_being_saved(path):
    cfg = Config.fromfile(path, format_python_code=False)
    assert Config.fromstring(cfg.pretty_text, '.py').to_dict() == cfg.to_dict()
    assert cfg.custom_imports.imports == ['afplugins']
    assert not any(text in cfg.pretty_text for text in ('torchvision://', "type='CocoDataset'", "type='CocoMetric'"))
    with torch.device('meta'):
        model = MODELS.build(cfg.model)
    assert hasattr(model.bbox_head, 'selector') == path.name.startswith('pss')


@each_of_ours
def test_hard_batches_give_finite_losses_and_a_gradient_for_every_parameter(name):
    model, keys = small_model(name).train(), set()
    odd = [[5, 5, 7, 7], [300, 300, 340, 340], [30, 30, 30, 30]]
    for boxes in ([[], []], [[]], [TWO[:1]], [TWO], [odd, []]):
        model.zero_grad()
        loss, logged = model.parse_losses(losses_of(model, batch([objects(image) for image in boxes])))
        loss.backward()
        keys.add(tuple(logged))
        assert loss.isfinite()
        assert all(p.grad is not None and p.grad.isfinite().all() for p in model.parameters() if p.requires_grad)
    assert len(keys) == 1


@each_of_ours
def test_a_32_pixel_image_with_one_class(name):
    model = small_model(name, num_classes=1).eval()
    data = batch([objects([4, 4, 28, 28])], 32, 32)
    assert model.parse_losses(losses_of(model, data))[0].isfinite()
    assert len(model.test_step(data)[0].pred_instances) <= {'onenet-retina': 100}.get(name, 23 if 'pss' in name else 64)


@each_of_ours
@pytest.mark.parametrize(('height', 'width'), [(3648, 5472), (3, 2000), (2000, 1), (1, 1)])
def test_extreme_image_sizes(name, height, width):
    model = small_model(name, **{'model.bbox_head.prior_logit': 0} if name not in NMS_FREE else {}).eval()
    boxes = inference_detector(model, np.zeros((height, width, 3), np.uint8)).pred_instances.bboxes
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


@pytest.mark.parametrize(
    'name', [pytest.param(name, marks=() if name in OURS else pytest.mark.slow) for name in catalog.MODELS]
)
def test_it_learns_two_scenes_from_scratch(name, tmp_path):
    write_shapes(tmp_path / 'data', num_train=2, num_val=1, size=(128, 96))
    cfg = Config.fromfile(quick_config(tmp_path, name, tmp_path / 'data', epochs=200), format_python_code=False)
    cfg.val_dataloader.dataset.split = cfg.val_evaluator.split = 'train'
    cfg.train_cfg.val_interval = 200
    # A quarter of the width, no flips, and short steps up to a high rate.
    cfg.model.backbone.base_channels = 16
    neck = cfg.model.neck[0] if isinstance(cfg.model.neck, list) else cfg.model.neck
    neck.in_channels = [width // 4 for width in neck.in_channels]
    steps = cfg.train_dataloader.dataset.pipeline
    steps[:] = [step for step in steps if step['type'] != 'RandomFlip']
    if name == 'saccade':  # it must learn every zoom, so it gets smaller crops and more of them
        steps[-2]['size'], cfg.train_cfg.max_epochs, cfg.train_cfg.val_interval = 127, 500, 500
    if name == 'extremenet':  # grouping may read the cell beside the centre, which overfitting drives to zero
        cfg.model.test_cfg.center_threshold = 0.001
    cfg.merge_from_dict({'optim_wrapper.optimizer.lr': 3e-3, 'optim_wrapper.paramwise_cfg': None})
    cfg.update(log_level='ERROR', default_hooks=dict(checkpoint=None, curves=None))
    cfg.param_scheduler[0].end = 10
    runner = RUNNERS.build(cfg)
    runner.train()
    assert runner.message_hub.get_scalar('val/coco/bbox_mAP_50').current() > 0.9


def test_a_sliver_at_the_crops_edge_does_not_reach_stock_centernet():
    model = small_model('centernet')
    steps = [step for step in model.cfg.train_dataloader.dataset.pipeline[1:] if not step.type.startswith('Random')]
    boxes = [[127.999995, 10, 128, 50], [10, 10, 60, 50]]
    instances = [dict(bbox=box, bbox_label=0, ignore_flag=0) for box in boxes]
    data = pseudo_collate([Compose(steps)(dict(img=np.zeros((128, 128, 3), np.uint8), instances=instances))])
    assert len(data['data_samples'][0].gt_instances) == 1
    assert model.parse_losses(losses_of(model, data))[0].isfinite()


@pytest.mark.gpu
@each_of_ours
def test_losses_on_a_gpu_equal_the_cpus(name):
    model, data = small_model(name).train(), batch([objects(TWO), objects([])])
    on_cpu = model.parse_losses(losses_of(model, data))[0]
    on_gpu = model.parse_losses(losses_of(model.cuda(), data))[0]
    torch.testing.assert_close(on_gpu.cpu(), on_cpu, rtol=1e-2, atol=1e-2)
    assert model.eval().test_step(data)[0].pred_instances.bboxes.is_cuda
