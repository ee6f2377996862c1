import copy

import numpy as np
import pytest
import torch
from mmcv.cnn import ConvModule
from mmdet.apis import inference_detector
from mmdet.registry import MODELS
from mmengine.hub import get_config
from mmengine.model import revert_sync_batchnorm
from torch import nn
from torch.utils._pytree import tree_leaves

import afplugins
from afplugins.deploy.folding import fold_norms
from tests.helpers import as_rows, batch, meta, objects, small_model


def with_trained_norms(model):
    for name, layer in model.named_modules():
        if name.endswith('conv_offset'):  # zero at first, which would hide a wrong layout
            nn.init.normal_(layer.weight, std=0.05)
        if hasattr(layer, 'weight_gamma'):  # standardised weights of deviation 1 would overflow
            layer.weight_gamma.fill_(0.5 * layer.weight[0].numel() ** -0.5)
        if isinstance(layer, nn.BatchNorm2d):
            for tensor in (layer.weight, layer.running_var):
                nn.init.uniform_(tensor, 0.7, 1.3)
            for tensor in (layer.bias, layer.running_mean):
                nn.init.normal_(tensor, std=0.1)
    model.eval()  # mmdet's backbones return nothing from it
    return model


def count_norms(model):
    return sum(isinstance(layer, nn.BatchNorm2d) for layer in model.modules())


@pytest.mark.parametrize(
    'backbone',
    [
        dict(type='ResNet', depth=18),
        dict(type='ResNetV1d', depth=50, base_channels=8, stem_channels=8),
        dict(type='Res2Net', depth=50, base_width=4),
        dict(type='MobileNetV2'),
        dict(
            type='HourglassNet',
            downsample_times=1,
            stage_channels=[8, 8],
            stage_blocks=[1, 1],
            feat_channel=8,
        ),
    ],
    ids=lambda cfg: cfg['type'],
)
def test_folding_removes_every_norm_and_changes_no_output(backbone):
    model, image = with_trained_norms(MODELS.build(backbone)), torch.randn(1, 3, 64, 64)
    expected = model(image)
    fold_norms(model)
    assert count_norms(model) == 0
    torch.testing.assert_close(model(image), expected, atol=1e-4, rtol=1e-4)


def test_shared_convolutions_fold_and_other_orders_are_left():
    orders = [('conv', 'norm', 'act')] * 2 + [('norm', 'conv', 'act'), ('conv', 'act', 'norm')]
    model = nn.Sequential(*(ConvModule(4, 4, 1, norm_cfg=dict(type='BN'), order=order) for order in orders))
    model[1].conv = model[0].conv
    image = torch.randn(1, 4, 5, 5)
    expected = with_trained_norms(model)(image)
    fold_norms(model)
    assert count_norms(model) == 2
    torch.testing.assert_close(model(image), expected)


SWIN = dict(type='SwinTransformer', embed_dims=24, depths=(2, 2, 2, 2), _delete_=True)
VARIANTS = [
    ('pss-fcos', {}),
    ('pss-atss', {}),
    ('fcos', {'model.test_cfg.score_thr': 0, 'model.bbox_head.norm_on_bbox': False}),
    ('extremenet', {}),
    ('centernet', {}),
    ('cornernet', {'model.test_cfg.corner_topk': 32}),
    ('triplet', {}),
    ('saccade', {}),
    ('squeeze', {'model.neck': [dict(type='PickLevel', index=0)], 'model.bbox_head.in_channels': 64}),
    (
        'pss-fcos',
        {
            'model.backbone.dcn': dict(type='DCNv2'),
            'model.backbone.depth': 50,
            'model.backbone.base_channels': 8,
            'model.backbone.stage_with_dcn': (False, False, True, True),
            'model.neck.in_channels': [32, 64, 128, 256],
        },
    ),
    ('pss-fcos', {'model.backbone': SWIN, 'model.neck.in_channels': [24, 48, 96, 192]}),
]


@pytest.mark.parametrize(('name', 'changes'), VARIANTS)
@pytest.mark.parametrize(('precision', 'tolerance'), [('float32', 1e-5), ('bfloat16', 0.03)])
@pytest.mark.parametrize('device', ['cpu', pytest.param('cuda', marks=pytest.mark.gpu)])
def test_the_copy_agrees_with_the_model_and_decodes_in_float32(name, changes, precision, tolerance, device):
    model = with_trained_norms(small_model(name, **changes)).to(device)
    images, norms = torch.randn(2, 3, 64, 96, device=device), count_norms(model)
    fast = afplugins.accelerate(model, precision)
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        ours, stock = (torch.cat([maps.flatten() for maps in tree_leaves(m(images))]) for m in (fast, model))
    assert (ours - stock).norm() < tolerance * stock.norm()
    assert count_norms(model) == norms
    found = inference_detector(fast, np.zeros((30, 200, 3), np.uint8)).pred_instances
    assert found.bboxes.dtype == found.scores.dtype == torch.float32


DEFORMABLE = dict(stage_with_dcn=(False, True, True, True))


@pytest.mark.parametrize(
    ('config', 'backbone'),
    [
        ('fcos/fcos_r50-caffe_fpn_gn-head_1x_coco.py', dict(DEFORMABLE, dcn=dict(type='DCN'))),
        ('fcos/fcos_r50-caffe_fpn_gn-head_1x_coco.py', dict(DEFORMABLE, dcn=dict(type='DCNv2'))),
        ('detectors/cascade-rcnn_r50-sac_1x_coco.py', {}),
        ('tood/tood_r50_fpn_1x_coco.py', {}),
        ('vfnet/vfnet_r50_fpn_1x_coco.py', {}),
        ('rtmdet/rtmdet_tiny_8xb32-300e_coco.py', {}),
        ('yolox/yolox_nano_8xb8-300e_coco.py', {}),
        ('centripetalnet/centripetalnet_hourglass104_16xb6-crop511-210e-mstest_coco.py', dict(stage_channels=[8] * 6)),
    ],
)
def test_stock_detectors_give_the_same_outputs(config, backbone):
    cfg = get_config(f'mmdet::{config}').model
    cfg.backbone.update(backbone, init_cfg=None)
    model, images = with_trained_norms(revert_sync_batchnorm(MODELS.build(cfg))), torch.randn(1, 3, 128, 128)

    def outputs(model):
        features = model.extract_feat(images)
        leaves = tree_leaves(model.bbox_head(features) if hasattr(model, 'bbox_head') else features)
        return torch.cat([maps.flatten() for maps in leaves if maps is not None])

    with torch.no_grad():
        stock = outputs(model)
        for precision, tolerance in (('float32', 1e-4), ('bfloat16', 0.03)):
            assert (outputs(afplugins.accelerate(model, precision)) - stock).norm() < tolerance * stock.norm()


def test_accelerating_again_gives_a_working_copy():
    once = afplugins.accelerate(with_trained_norms(small_model('pss-fcos')), 'bfloat16')
    images = torch.randn(1, 3, 64, 64)
    torch.testing.assert_close(afplugins.accelerate(once, 'bfloat16')(images), once(images))


def test_an_unknown_precision_names_the_choices():
    with pytest.raises(ValueError, match='bfloat16'):
        afplugins.accelerate(small_model('fcos'), 'int8')


@pytest.mark.slow
def test_the_compiled_model_gives_the_same_scores():
    model, data = small_model('pss-atss').eval(), batch([objects([])])
    with torch.no_grad():
        stock, compiled = (
            m.test_step(data)[0].pred_instances.scores for m in (model, afplugins.accelerate(model, 'float32', True))
        )
    torch.testing.assert_close(compiled, stock, rtol=1e-3, atol=0)


@pytest.mark.parametrize('options', [dict(rescale=True), dict(with_nms=False)], ids=str)
@pytest.mark.parametrize('shift', [0, -20])
def test_yoloxs_faster_decode_gives_the_stock_detections(options, shift):
    model = small_model('yolox', narrowed=True).eval()
    outputs = [[torch.randn(2, width, side, side + 4) for side in (24, 12, 6)] for width in (3, 4, 1)]
    outputs[0] = [level + shift for level in outputs[0]]
    options = dict(options, batch_img_metas=[meta(192, 224, scale_factor=(0.5, 0.25))] * 2)
    heads = model.bbox_head, copy.deepcopy(afplugins.accelerate(model)).bbox_head
    assert 'predict_by_feat' in vars(heads[1])
    for stock, ours in zip(*(head.predict_by_feat(*outputs, **options) for head in heads), strict=True):
        assert (len(stock) > 400) if shift == 0 else (len(stock) == 0)
        torch.testing.assert_close(as_rows(ours), as_rows(stock))
