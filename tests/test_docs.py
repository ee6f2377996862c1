"""The docs' Python snippets run, and their links and the model index lead somewhere."""

import re
import shutil
from pathlib import Path

import cv2
import mmengine
import numpy as np
import pytest
import torch
from mmdet.apis import inference_detector
from mmdet.registry import MODELS

from tests.helpers import batch, losses_of, objects, quick_config
from tests.models.test_extremenet import diamond_image, perfect_model

ROOT = Path(__file__).parents[1]


def snippet(page):
    return re.search(r'```python\n(.*?)```', (ROOT / page).read_text('utf-8'), re.DOTALL)[1]


def test_our_head_on_a_stock_backbone():
    model = MODELS.build(mmengine.Config.fromstring(snippet('docs/pss.md'), '.py').model)
    assert losses_of(model, batch([objects([8, 8, 56, 50])], 64, 64))['loss_pss'] > 0


def test_prediction_in_python(shapes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = quick_config(tmp_path, 'pss-atss', shapes).rename('my.py')
    torch.save(MODELS.build(mmengine.Config.fromfile(config).model).state_dict(), 'my.pth')
    shutil.copy(shapes / 'val' / '0001.jpg', 'photo.jpg')
    names = {}
    exec(snippet('docs/usage.md'), names)
    assert 0 < len(names['found']) <= 100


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
