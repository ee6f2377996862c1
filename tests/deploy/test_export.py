import json
import sys

import mmcv
import numpy as np
import onnx
import pytest
import torch
from mmdet.apis import inference_detector

from afplugins.deploy import onnx_export
from afplugins.deploy.graph import ImageToBoxes
from afplugins.deploy.loading import load_detector
from afplugins.deploy.onnx_export import export_onnx, require_same_detections
from afplugins.deploy.runtimes import ExportedDetector, import_extra
from afplugins.models import Detections, NmsFreeMixin
from afplugins_cli import catalog
from tests.helpers import NMS_FREE, as_rows, assert_same_rows, invoke, small_model


def lively(name, **changes):
    """An untrained model whose scores differ and whose boxes have a size."""
    model = small_model(name, **changes).eval()
    for layer in model.bbox_head.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)
            if layer.out_channels % 4 == 0 and layer.out_channels <= 36 and layer.bias is not None:
                layer.weight.data /= 100
                layer.bias.data += 1
    return model


def photo(height, width):
    return onnx_export._blotches(1, height, width)[0].numpy()


@pytest.mark.parametrize('name', catalog.MODELS)
def test_every_nms_free_model_exports_and_the_others_say_why_not(name, tmp_path):
    model, file = lively(name), tmp_path / 'model.onnx'
    assert isinstance(model.bbox_head, NmsFreeMixin) == (name in NMS_FREE)
    if name not in NMS_FREE:
        with pytest.raises(ValueError, match='only NMS-free models'):
            export_onnx(model, file)
        return
    model.dataset_meta = dict(classes=('a "b"', '猫', '$c'))
    export_onnx(model, file)
    onnx.checker.check_model(proto := onnx.load(file))
    assert not {node.op_type for node in proto.graph.node} & {'NonMaxSuppression', 'NonZero', 'Loop'}
    exported, image = ExportedDetector(file), photo(300, 416)  # which the pipeline does not resize
    assert exported.classes == ['a "b"', '猫', '$c']
    expected = inference_detector(model, image).pred_instances
    assert len(expected) > 10
    for sample in exported([image] * 2):
        assert_same_rows(as_rows(sample.pred_instances), as_rows(expected), atol=0.02)


def test_a_model_that_is_sure_of_the_background_exports(tmp_path):
    model = lively('yolox-e2e')
    for layer in model.bbox_head.multi_level_conv_obj:
        layer.weight.data /= 10
        layer.bias.data.fill_(-15)
    export_onnx(model, tmp_path / 'model.onnx')
    assert 0 < ExportedDetector(tmp_path / 'model.onnx')([photo(64, 96)])[0].pred_instances.scores.max() < 1e-4


@pytest.mark.parametrize('shape', [(100, 333), (517, 211), (1, 900)])
@pytest.mark.parametrize(
    'steps',
    [
        [dict(type='ResizeToFit', long_side=128)],
        [dict(type='ResizeToFit', long_side=640, max_zoom=1)],
        [dict(type='Resize', scale=(1333, 80), keep_ratio=True)],
        [dict(type='Resize', scale=(96, 64))],
        [dict(type='ResizeToFit', long_side=96), dict(type='Pad', pad_to_square=True, pad_val=dict(img=(9, 60, 200)))],
        [dict(type='ResizeToFit', long_side=96), dict(type='Pad', size=(160, 100), pad_val=dict(img=(114, 114, 114)))],
    ],
)
def test_the_network_gets_what_mmdets_pipeline_would_give_it(steps, shape):
    pipeline = [dict(type='LoadImageFromFile'), *steps, dict(type='PackDetInputs')]
    changes = {'model.backbone.base_channels': 2, 'model.neck.in_channels': [2, 4, 8, 16]}
    model, inputs = small_model('onenet-center', **changes, **{'test_dataloader.dataset.pipeline': pipeline}).eval(), []
    model.backbone.register_forward_pre_hook(lambda _, x: inputs.append(x[0]))
    image = photo(*shape)
    model.bbox_head.register_forward_hook(lambda *call: [level.fill_(999) for level in call[2][1]] and None)
    boxes = inference_detector(model, np.ascontiguousarray(image[..., ::-1])).pred_instances.bboxes
    assert boxes[:, 2:].amax(dim=0).tolist() == pytest.approx(shape[::-1])  # and not the padding's end
    ImageToBoxes(model)(torch.from_numpy(image)[None])
    torch.testing.assert_close(*inputs, atol=1.1 / 57, rtol=0)  # OpenCV rounds to bytes


@pytest.mark.parametrize('name', NMS_FREE)
def test_no_step_needs_a_value_from_the_device(name):
    """Tensors on 'meta' have no values, so any wait for one, or any shape that depends on one, would raise."""
    graph = ImageToBoxes(small_model(name).eval().to('meta'))
    assert graph(torch.empty(2, 480, 640, 3, dtype=torch.uint8, device='meta')).boxes.shape == (2, 100, 4)


@pytest.mark.gpu
@pytest.mark.parametrize('images', [1, 16])
def test_a_cuda_graph_replays_the_whole_path(images):
    model, recording = ImageToBoxes(lively('pss-fast').cuda()), torch.cuda.CUDAGraph()
    inputs = torch.zeros(images, 300, 416, 3, dtype=torch.uint8, device='cuda')
    with torch.no_grad():
        model(inputs)
        with torch.cuda.graph(recording):
            outputs = model(inputs)
        inputs.copy_(onnx_export._blotches(images, 300, 416))
        recording.replay()
        require_same_detections(model(inputs), outputs)


@pytest.mark.parametrize(
    ('name', 'changes', 'message'),
    [
        ('pss-fcos', {'model.test_cfg.with_nms': True}, 'with_nms'),
        ('pss-fcos', {'test_dataloader.dataset.pipeline': [dict(type='RandomCrop')]}, 'RandomCrop'),
        ('pss-fcos', {'test_dataloader.dataset.pipeline': [dict(type='Resize', scale=64, backend='pillow')]}, 'pillow'),
        ('onenet-center', {'model.neck.use_dcn': True}, 'deformable'),
    ],
)
def test_what_the_graph_cannot_do_is_named(name, changes, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        export_onnx(small_model(name, **changes), tmp_path / 'a.onnx')


@pytest.mark.parametrize('field', Detections._fields)
def test_a_graph_that_differs_from_pytorch_is_not_kept(field, tmp_path, monkeypatch):
    run = ExportedDetector.run

    def spoiled(self, images):
        found = run(self, images)
        return found._replace(**{field: getattr(found, field) + (0.01 if field == 'scores' else 1)})

    monkeypatch.setattr(ExportedDetector, 'run', spoiled)
    with pytest.raises(ValueError, match='not kept'):
        export_onnx(lively('onenet-center'), tmp_path / 'a.onnx')
    assert list(tmp_path.iterdir()) == []


def test_predict_takes_the_exported_file_under_both_runtimes(trained, shapes, tmp_path):
    file, image = tmp_path / 'a.onnx', shapes / 'val' / '0001.jpg'
    assert invoke('export', *trained('pss-atss'), '-o', file).exit_code == 0
    assert 'exists already' in invoke('export', *trained('pss-atss'), '-o', file).output
    best = []
    for model in (trained('pss-atss'), [file], [file, '--runtime', 'openvino']):
        assert (
            invoke('predict', *model, image, '-o', tmp_path, '--score-thr', 0, '--precision', 'float32').exit_code == 0
        )
        first = json.loads((tmp_path / '0001.jpg.json').read_text())['detections'][0]
        best.append([first['label'], first['score'], *first['box']])
    assert best[1:] == [pytest.approx(best[0], abs=0.01)] * 2
    quick = ExportedDetector(file, 'openvino').run(photo(480, 640)[None])  # in bfloat16, where the CPU has it
    exact = ExportedDetector(file).run(photo(480, 640)[None])
    assert torch.cdist(exact.boxes[:, :10], quick.boxes, p=torch.inf).amin(dim=-1).median() < 2
    file.write_bytes(file.read_bytes()[:5000])
    assert 'damaged' in invoke('predict', file, image, '-o', tmp_path).output


def test_int8_is_smaller_close_to_float_and_scored(trained, shapes, tmp_path):
    output = invoke('export', *trained('pss-atss'), '-o', tmp_path / 'a.onnx', '--int8').output
    assert all(f'AP in {precision}' in output for precision in ('float32', 'int8'))
    model, image = load_detector(*trained('pss-atss')), mmcv.imread(shapes / 'val' / '0001.jpg')
    assert (tmp_path / 'a.onnx').stat().st_size < 2 * sum(weight.numel() for weight in model.parameters())
    scores = ExportedDetector(tmp_path / 'a.onnx')([image])[0].pred_instances.scores
    torch.testing.assert_close(
        scores[:20], inference_detector(model, image).pred_instances.scores[:20], rtol=0.1, atol=0
    )


def test_openvino_is_imported_without_its_telemetry():
    import_extra('openvino', 'openvino')
    assert sys.modules['openvino.tools.ovc.telemetry_utils'].tm.__name__.endswith('stub')


def test_an_image_with_fewer_locations_than_are_kept(tmp_path):
    pipeline = [dict(type='LoadImageFromFile'), dict(type='PackDetInputs')]
    export_onnx(lively('pss-fast', **{'test_dataloader.dataset.pipeline': pipeline}), tmp_path / 'a.onnx')
    assert ExportedDetector(tmp_path / 'a.onnx').run(photo(32, 32)[None]).boxes.shape == (1, 23 * 3, 4)


def test_rows_that_a_threshold_cut_are_still_compared():
    cut = Detections(torch.rand(1, 9, 4), torch.zeros(1, 9), torch.zeros(1, 9))
    with pytest.raises(ValueError, match='only 0%'):
        require_same_detections(cut, cut._replace(boxes=cut.boxes + 5))
