"""The docs' snippets run."""

import json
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
from tests.helpers import batch, invoke, losses_of, objects, quick_config, quick_settings, small_model
from tests.models.test_extremenet import diamond_image, perfect_model

ROOT = Path(__file__).parents[1]


PAGES = ['README.md', *(f'docs/{page.name}' for page in ROOT.glob('docs/*.md'))]


def snippets(page, language):
    return re.findall(rf'```{language}\n(.*?)```', (ROOT / page).read_text('utf-8'), re.DOTALL)


def snippet(page, language='python'):
    (only,) = snippets(page, language)
    return only


def commands(page):
    """The words of each shell command on the page."""
    lines = '\n'.join(snippets(page, 'bash')).replace('&&', '\n').splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


@pytest.fixture
def users_folder(shapes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, 'argv', ['afplugins'])
    monkeypatch.setenv('LOCAL_RANK', '0')
    monkeypatch.setattr('afplugins_cli.commands.doctor.report_stack', lambda: None)
    shutil.copytree(shapes, 'my_data')
    shutil.copytree(shapes / 'val', 'photos')


def follow(page, epochs=1):
    """Run the page's `afplugins` commands, with a short run in place of each whole one."""
    checkpoint = None
    for program, *words in commands(page):
        if program.startswith('checkpoint='):
            checkpoint = Path(words[0].rstrip(')')).read_text()
        if program != 'afplugins' or words[0] in ('setup', 'convert'):  # these two have tests of their own
            continue
        words = [
            re.sub(r'epoch_\d+', f'epoch_{epochs}', checkpoint if word == '$checkpoint' else word) for word in words
        ]
        result = invoke(*words)
        assert result.exit_code == 0, result.output
        if words[0] == 'new':
            Path('my.py').write_text(f"{Path('my.py').read_text()}{quick_settings()}train_cfg['max_epochs'] = {epochs}")


def save_model(name, stem):
    config = quick_config(Path(), name, Path('my_data')).rename(f'{stem}.py')
    torch.save(MODELS.build(mmengine.Config.fromfile(config).model).state_dict(), f'{stem}.pth')


@pytest.mark.parametrize('page', ['README.md', 'docs/usage.md', 'docs/extremenet.md'])
def test_from_a_folder_to_predictions(page, users_folder):
    follow(page)
    record, example = (
        json.loads(Path('results/0001.jpg.json').read_text()),
        json.loads(snippet('docs/usage.md', 'json')),
    )
    assert record.keys() == example.keys()


@pytest.mark.parametrize(
    ('page', 'model', 'stem', 'product'),
    [
        ('analysis', 'pss-fcos', 'my', 'analysis/summary.json'),
        ('deployment', 'pss-fcos', 'my', 'results/0001.jpg.json'),
        ('retrofit', 'fcos', 'base', 'work_dirs/pss/epoch_1.pth'),
    ],
)
def test_the_commands_that_take_a_trained_model(page, model, stem, product, users_folder):
    save_model(model, stem)
    follow(f'docs/{page}.md')
    assert Path(product).is_file()


def test_the_other_commands_name_what_exists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    everything = [words for page in PAGES for words in commands(page)]
    conversions = [words[2:] for words in everything if words[:2] == ['afplugins', 'convert']]
    assert len(conversions) >= 4
    for format_name, file, *options in conversions:
        torch.save([], file)
        assert "not the authors' format" in invoke('convert', format_name, file, *options).output
    targets = {words[1] for words in everything if words[0] == 'make'}
    assert {'demo', 'test'} <= targets <= set(re.findall(r'^([\w-]+):', (ROOT / 'Makefile').read_text(), re.MULTILINE))


def test_duplicates_as_a_metric(shapes, tmp_path):
    config = quick_config(tmp_path, 'fcos', shapes, extra=snippet('docs/analysis.md'))
    assert 'duplicates/duplicate_rate' in RUNNERS.build(mmengine.Config.fromfile(config)).val()


@pytest.mark.parametrize(('page', 'loss'), [('docs/pss.md', 'loss_pss'), ('README.md', 'loss_iou')])
def test_our_head_on_a_stock_backbone(page, loss):
    model = MODELS.build(mmengine.Config.fromstring(snippet(page), '.py').model)
    assert losses_of(model, batch([objects([8, 8, 56, 50])], 64, 64))[loss] > 0


def test_prediction_in_python(users_folder):
    save_model('pss-atss', 'my')
    shutil.copy('photos/0001.jpg', 'photo.jpg')
    names = {}
    exec(snippet('docs/usage.md'), names)
    assert 0 < len(names['found']) <= 100


def test_the_guide_from_folder_to_onnx_and_the_file_without_mmdet(users_folder, monkeypatch):
    follow('docs/own-data.md', epochs=6)
    assert len(list(Path('results').glob('*.json'))) == 4

    shutil.copy('photos/0001.jpg', 'photo.jpg')
    program = snippet('docs/deployment.md')
    assert len(program.splitlines()) <= 10
    ending = "import sys; assert not {'torch', 'mmdet', 'mmcv'} & set(sys.modules); print(classes, boxes.shape)"
    monkeypatch.setenv('ORT_DISABLE_TELEMETRY', '1')
    result = subprocess.run([sys.executable, '-c', program + ending], capture_output=True, text=True, check=True)
    assert "['triangle', 'rectangle', 'ellipse'] (1, 100, 4)" in result.stdout


def test_our_data_sets_and_runner_in_a_stock_config(users_folder):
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
