"""The docs' Python snippets run, and their links and the model index lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import mmengine
import numpy as np
import pytest
import torch
from mmdet.apis import inference_detector
from mmdet.registry import MODELS, RUNNERS

from afplugins.deploy.retrofit import adapter_for
from afplugins_cli import catalog
from tests.helpers import QUICK, batch, invoke, losses_of, objects, quick_config, small_model
from tests.models.test_extremenet import diamond_image, perfect_model

ROOT = Path(__file__).parents[1]


def snippet(page, language='python'):
    return re.search(rf'```{language}\n(.*?)```', (ROOT / page).read_text('utf-8'), re.DOTALL)[1]


@pytest.mark.parametrize(('page', 'loss'), [('docs/pss.md', 'loss_pss'), ('README.md', 'loss_iou')])
def test_our_head_on_a_stock_backbone(page, loss):
    model = MODELS.build(mmengine.Config.fromstring(snippet(page), '.py').model)
    assert losses_of(model, batch([objects([8, 8, 56, 50])], 64, 64))[loss] > 0


def test_prediction_in_python(shapes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = quick_config(tmp_path, 'pss-atss', shapes).rename('my.py')
    torch.save(MODELS.build(mmengine.Config.fromfile(config).model).state_dict(), 'my.pth')
    shutil.copy(shapes / 'val' / '0001.jpg', 'photo.jpg')
    names = {}
    exec(snippet('docs/usage.md'), names)
    assert 0 < len(names['found']) <= 100


def test_the_guide_from_folder_to_onnx_and_the_file_without_mmdet(shapes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, 'argv', ['afplugins'])
    monkeypatch.setenv('LOCAL_RANK', '0')
    monkeypatch.setattr('afplugins_cli.commands.doctor.report_stack', lambda: None)
    shutil.copytree(shapes, 'my_data')
    shutil.copytree(shapes / 'val', 'photos')
    checkpoint = None
    for words in (shlex.split(line, comments=True) for line in snippet('docs/own-data.md', 'bash').splitlines()):
        if words[0] != 'afplugins':
            checkpoint = Path(words[1].rstrip(')')).read_text()
            continue
        assert invoke(*(checkpoint if word == '$checkpoint' else word for word in words[1:])).exit_code == 0
        if words[1] == 'new':
            Path('my.py').write_text(Path('my.py').read_text() + QUICK + "train_cfg['max_epochs'] = 6")
    assert len(list(Path('results').glob('*.json'))) == 4

    shutil.copy('photos/0001.jpg', 'photo.jpg')
    program = snippet('docs/deployment.md')
    assert len(program.splitlines()) <= 10
    ending = "import sys; assert not {'torch', 'mmdet', 'mmcv'} & set(sys.modules); print(classes, boxes.shape)"
    monkeypatch.setenv('ORT_DISABLE_TELEMETRY', '1')
    result = subprocess.run([sys.executable, '-c', program + ending], capture_output=True, text=True, check=True)
    assert "['triangle', 'rectangle', 'ellipse'] (1, 100, 4)" in result.stdout


def test_our_data_sets_and_runner_in_a_stock_config(shapes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(shapes, 'my_data')
    runner = RUNNERS.build(dict(mmengine.Config.fromstring(snippet('docs/own-data.md'), '.py'), work_dir='run'))
    assert len(runner.train_dataloader.dataset) == 8
    assert runner.val_evaluator.dataset_meta['classes'] == ('ellipse', 'rectangle', 'triangle')


def test_an_adapter_for_another_head():
    exec(snippet('docs/retrofit.md'), {})
    changes = {'model.bbox_head.type': adapter_for(MODELS.get('DDODHead')), 'model.bbox_head.center_radius': 1.5}
    changes |= {'model.bbox_head.use_dcn': False, 'model.train_cfg.reg_assigner': dict(type='ATSSAssigner', topk=9)}
    model = small_model(
        'atss', **changes, **{'model.bbox_head.loss_iou': dict(type='CrossEntropyLoss', use_sigmoid=True)}
    )
    model.bbox_head.requires_grad_(False).selector.requires_grad_(True)
    assert losses_of(model, batch([objects([8, 8, 56, 50])], 64, 64))['loss_pss'] > 0


def test_the_prompted_segmenter_cuts_out_the_shape(tmp_path):
    exec(snippet('docs/extremenet.md'), {})
    cv2.imwrite(tmp_path / 'a.png', diamond_image())
    model = perfect_model(**{'model.segmenter': dict(type='GrabCutSegmenter')})
    mask, shape = (
        inference_detector(model, str(tmp_path / 'a.png')).pred_instances.masks[0].numpy(),
        diamond_image()[..., 0] > 0,
    )
    assert np.sum(mask & shape) / np.sum(mask | shape) > 0.97


@pytest.mark.parametrize(
    'page',
    [ROOT / 'README.md', *ROOT.glob('docs/*.md'), *ROOT.glob('configs/*/README.md')],
    ids=lambda page: f'{page.parent.name}/{page.name}',
)
def test_links(page):
    targets = re.findall(r'\]\((?!https:)([^)#]+)', page.read_text('utf-8'))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_model_index_lists_every_config():
    metafiles = [mmengine.load(ROOT / file) for file in mmengine.load(ROOT / 'model-index.yml')['Import']]
    listed = {ROOT / model['Config'] for metafile in metafiles for model in metafile['Models']}
    assert listed == set(ROOT.glob('configs/[a-z]*/*.py'))


@pytest.mark.parametrize('name', catalog.MODELS)
def test_the_zoo_the_model_index_and_the_methods_page_agree(name):
    small, folder = catalog.MODELS[name].small, ROOT / 'configs' / Path(catalog.MODELS[name].paper).parent
    (in_zoo,) = re.findall(rf'\[`{name}`\]\S+ \| (\S+)', (ROOT / 'docs' / 'model-zoo.md').read_text('utf-8'))
    assert f'{Path(small).name}) | {in_zoo} |' in (folder / 'README.md').read_text('utf-8')
    (entry,) = (entry for entry in mmengine.load(folder / 'metafile.yml')['Models'] if entry['Config'].endswith(small))
    assert entry['Results'][0]['Metrics']['box AP'] == float(in_zoo)
