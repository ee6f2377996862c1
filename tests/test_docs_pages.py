"""The docs' links and the model index lead somewhere, and their figures agree."""

import re
from pathlib import Path

import mmengine
import pytest

from afplugins_cli import catalog

ROOT = Path(__file__).parents[1]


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
