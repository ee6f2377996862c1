import json
import shutil
import subprocess
import sys

import mmcv
import pytest
import torch
from mmdet.apis import DetInferencer
from mmdet.registry import DATASETS, MODELS
from mmengine import Config

from afplugins_cli import catalog, config_writer
from afplugins_cli.mmdet_tools import mmdet_tool
from tests.helpers import batch, invoke, objects, quick_cfg, quick_config, quick_settings


def mmdets_own(script, *arguments):
    """Run one of mmdet's scripts in a process that knows of the plugin only through the config."""
    command = [sys.executable, mmdet_tool(script), *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def edited_copy(shapes, target, edit):
    shutil.copytree(shapes, target)
    for file in (target / 'annotations').iterdir():
        content = json.loads(file.read_text())
        edit(content)
        file.write_text(json.dumps(content))
    return target


def test_list_gives_one_model_a_line():
    assert [line.split()[0] for line in invoke('list').output.splitlines()] == list(catalog.MODELS)


@pytest.mark.parametrize('name', catalog.MODELS)
@pytest.mark.parametrize('size', ['small', 'paper'])
def test_new_writes_a_config_whose_data_loads(name, size, shapes, tmp_path):
    assert invoke('new', name, shapes, '-o', tmp_path / 'my.py', '--size', size).exit_code == 0
    cfg = Config.fromfile(tmp_path / 'my.py')
    assert cfg.model.bbox_head.num_classes == 3
    assert cfg.auto_scale_lr.keys() >= {'enable', 'base_batch_size'}  # as --auto-scale-lr demands
    assert (cfg.test_evaluator.data_root, cfg.test_evaluator.split) == (str(shapes), 'val')
    for loader, count in ((cfg.train_dataloader, 8), (cfg.test_dataloader, 4)):
        dataset = DATASETS.build(loader.dataset)
        assert len(dataset) == count
        assert all(label < 3 for label in dataset[0]['data_samples'].gt_instances.labels)


def test_names_and_paths_stay_text(shapes, tmp_path):
    name = """it's "a" \\ $x_$ {0} 猫\n"""
    data = edited_copy(shapes, tmp_path / "my 'data'", lambda content: content['categories'][0].update(name=name))
    invoke('new', 'pss-fcos', data, '-o', tmp_path / 'my.py')
    dataset = Config.fromfile(tmp_path / 'my.py').train_dataloader.dataset
    assert (dataset.metainfo.classes[0], dataset.data_root) == (name, str(data))


@pytest.mark.parametrize(
    ('edit', 'message'),
    [
        (lambda content: content['categories'][0].update(name='{{$HOME:x}}'), 'double brace'),
        (lambda content: content['images'][0].update(file_name='gone.jpg'), 'gone.jpg'),
        (
            lambda content: content['categories'][0].update(name=str(len(content['images']))),
            'same categories',
        ),
        (lambda content: content['annotations'].clear(), 'no objects'),
    ],
)
def test_new_refuses_bad_data_and_writes_nothing(shapes, tmp_path, edit, message):
    result = invoke('new', 'pss-fcos', edited_copy(shapes, tmp_path / 'data', edit), '-o', tmp_path / 'my.py')
    assert (result.exit_code, (tmp_path / 'my.py').exists()) == (1, False)
    assert message in result.output


@pytest.mark.parametrize('name', ['pss-fast', 'centernet'])
def test_new_makes_room_for_crowded_images(name, shapes, tmp_path):
    data = edited_copy(shapes, tmp_path / 'data', lambda c: c['annotations'].extend(c['annotations'][:1] * 150))
    cfg = quick_cfg(tmp_path, name, data, **{'model.test_cfg.min_bbox_size': -1, 'model.test_cfg.multi_label': False})
    assert {cfg.model.test_cfg[key] for key in ('max_per_img', *catalog.MODELS[name].limits)} == {200}
    with torch.no_grad():
        (result,) = MODELS.build(cfg.model).eval().test_step(batch([objects([])]))
    assert 100 < len(result.pred_instances) <= 200


def test_moving_the_test_data_leaves_the_validation_data(shapes, tmp_path):
    cfg = Config.fromfile(
        quick_config(
            tmp_path, 'fcos', shapes, extra="test_dataloader['dataset']['split'] = test_evaluator['split'] = 'test'"
        )
    )
    assert (cfg.val_dataloader.dataset.split, cfg.val_evaluator.split) == ('val', 'val')


def test_new_never_overwrites(shapes, tmp_path):
    (tmp_path / 'my.py').write_text('mine')
    assert 'exists already' in invoke('new', 'fcos', shapes, '-o', tmp_path / 'my.py').output
    assert (tmp_path / 'my.py').read_text() == 'mine'


@pytest.mark.parametrize('boxes_only', [True, False])
def test_new_chooses_midpoints_for_boxes_and_says_so(shapes, tmp_path, boxes_only):
    data = edited_copy(
        shapes,
        tmp_path / 'data',
        lambda content: boxes_only and content['annotations'][0].pop('segmentation'),
    )
    assert ('octagons mean nothing' in invoke('new', 'extremenet', data, '-o', tmp_path / 'my.py').output) == boxes_only
    assert Config.fromfile(tmp_path / 'my.py').train_dataloader.dataset.side_midpoints == boxes_only


@pytest.mark.parametrize(('name', 'flags'), [('pss-fcos', []), ('extremenet', ['--tta'])])
def test_mmdets_own_scripts_resume_and_test(trained, name, flags, tmp_path):
    config, checkpoint = trained(name)
    saved_config = checkpoint.parent / config.name
    options = ['--work-dir', tmp_path, '--cfg-options', 'train_cfg.max_epochs=2']
    log = mmdets_own('train', saved_config, '--resume', checkpoint, *options)
    assert 'resumed epoch: 1, iter: 2' in log
    assert 'coco/bbox_mAP' in mmdets_own('test', config, tmp_path / 'epoch_2.pth', *flags, *options)


@pytest.mark.parametrize('name', ['pss-fcos', 'pss-atss', 'extremenet'])
def test_predict_agrees_with_det_inferencer(trained, name, shapes, tmp_path):
    image = shapes / 'val' / '0001.jpg'
    assert (
        invoke('predict', *trained(name), image, '-o', tmp_path, '--score-thr', 0, '--precision', 'float32').exit_code
        == 0
    )
    ours = json.loads((tmp_path / '0001.jpg.json').read_text())['detections']
    inferencer = DetInferencer(*map(str, trained(name)), device='cpu', show_progress=False)
    (theirs,) = inferencer(mmcv.imread(image))['predictions']
    assert ours[0]['name'] == ('triangle', 'rectangle', 'ellipse')[ours[0]['label']]
    assert ours[0]['score'] == pytest.approx(theirs['scores'][0], abs=1e-3)
    assert (torch.tensor(theirs['bboxes']) - torch.tensor(ours[0]['box'])).abs().amax(dim=1).min() < 0.1
    assert ('extreme_points' in ours[0]) == (name == 'extremenet')
    assert (mmcv.imread(tmp_path / '0001.jpg.jpg') != mmcv.imread(image)).mean() > 0.1


def test_predict_draws_heatmaps_only_for_models_that_have_them(trained, shapes, tmp_path):
    arguments = shapes / 'val' / '0001.jpg', '-o', tmp_path, '--heatmaps'
    assert 'no heatmaps' in invoke('predict', *trained('pss-fcos'), *arguments).output
    assert invoke('predict', *trained('extremenet'), *arguments).exit_code == 0
    before, after = mmcv.imread(tmp_path / '0001.jpg.heatmaps.png').reshape(2, -1, 5, 324, 3)[:, 22:]
    assert after[:, :4].mean() > before[:, :4].mean()
    assert (after[:, 4] == before[:, 4]).all()


def test_predict_draws_saccades_attention_and_crops(trained, shapes, tmp_path):
    assert (
        invoke('predict', *trained('saccade'), shapes / 'val' / '0001.jpg', '-o', tmp_path, '--heatmaps').exit_code == 0
    )
    assert mmcv.imread(tmp_path / '0001.jpg.heatmaps.png').shape == (2 * 344, 3 * 324, 3)
    assert mmcv.imread(tmp_path / '0001.jpg.crops.jpg').shape == (96, 128, 3)


def test_predict_finds_every_image_names_the_bad_ones_and_skips_its_own_results(trained, shapes, tmp_path):
    good = ['a.jpg', 'a.png', 'UP.JPG', 'sub/a.jpg']
    (tmp_path / 'sub').mkdir()
    for name in good:
        shutil.copy(shapes / 'val' / '0001.jpg', tmp_path / name)
    (tmp_path / 'empty.jpg').touch()
    (tmp_path / 'a.HEIC').touch()
    (tmp_path / 'sub' / 'up').symlink_to(tmp_path)
    (tmp_path / 'text.png').write_text('no image')
    for _ in range(2):
        result = invoke('predict', *trained('pss-fcos'), tmp_path, '-o', tmp_path / 'out')
        assert result.exit_code == 1
        assert all(text in result.output for text in ('4 of 6', 'video: 1 .heic\n', 'empty.jpg', 'text.png'))
    assert set((tmp_path / 'out').rglob('*.json')) == {tmp_path / 'out' / f'{name}.json' for name in good}
    assert 'another folder' in invoke('predict', *trained('pss-fcos'), tmp_path, '-o', tmp_path).output


def test_predict_refuses_weights_that_do_not_fit_or_are_cut_short(trained, shapes, tmp_path):
    config, checkpoint = trained('pss-fcos')
    (tmp_path / 'cut.pth').write_bytes(checkpoint.read_bytes()[:10_000])
    for weights, message in (
        (trained('pss-atss')[1], 'does not fit'),
        (tmp_path / 'cut.pth', 'not a whole checkpoint'),
    ):
        assert message in invoke('predict', config, weights, shapes / 'val', '-o', tmp_path).output


def test_demo_trains_scores_and_draws(shapes, tmp_path, monkeypatch):
    monkeypatch.setattr(
        config_writer, 'TEMPLATE', config_writer.TEMPLATE + quick_settings().replace('{', '{{').replace('}', '}}')
    )
    monkeypatch.setattr('afplugins.datasets.shapes.write_shapes', lambda root: shutil.copytree(shapes, root))
    summary = invoke('demo', '-o', tmp_path / 'demo', '--epochs', 1).output.split('Box AP on ')[1]
    assert all(text in summary for text in ('synthetic', 'PSS, no NMS', 'PSS with NMS'))
    assert len(list((tmp_path / 'demo' / 'pictures').glob('*.jpg'))) == 4


def test_predict_on_nothing_but_its_own_results_is_an_error(trained, shapes, tmp_path):
    shutil.copytree(shapes / 'val', tmp_path / 'out')
    result = invoke('predict', *trained('pss-fcos'), tmp_path, '-o', tmp_path / 'out')
    assert (result.exit_code, 'Found no image' in result.output) == (1, True)
