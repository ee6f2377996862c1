import os
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from mmengine.registry import init_default_scope

from afplugins.datasets.shapes import write_shapes
from tests.helpers import invoke, quick_config


def pytest_runtest_setup(item):
    if item.get_closest_marker('gpu') and not torch.cuda.is_available():
        pytest.skip('needs a CUDA device')


@pytest.fixture(autouse=True)
def seeded():
    init_default_scope('mmdet')
    torch.manual_seed(0)
    np.random.seed(0)


@pytest.fixture(scope='session', autouse=True)
def unformatted_configs():
    """yapf only moves white space, and each runner would spend a second on it. Child processes still use it."""
    with patch('mmengine.config.config.FormatCode', lambda text, **_: (text, False)):
        yield


@pytest.fixture(scope='session')
def shared():
    folder = Path(os.environ.get('AFPLUGINS_SHARED', Path(__file__).parents[2] / 'shared'))
    if not folder.is_dir():
        pytest.skip('needs the folder of real data and golden vectors; set AFPLUGINS_SHARED')
    return folder.resolve()


@pytest.fixture(scope='session')
def golden(shared):
    """Load a file's arrays; those named `case.array` come grouped by case."""

    def load(name, grouped=True):
        arrays = dict(np.load(shared / 'golden' / f'{name}.npz'))
        if not grouped:
            return arrays
        cases = {}
        for key, array in arrays.items():
            case, field = key.split('.', 1)
            cases.setdefault(case, {})[field] = torch.from_numpy(array)
        return cases

    return load


@pytest.fixture(scope='session')
def shapes(tmp_path_factory):
    """A tiny data folder."""
    root = tmp_path_factory.mktemp('data') / 'shapes'
    write_shapes(root, num_train=8, num_val=4, size=(128, 96))
    return root


@pytest.fixture(scope='session')
def trained(shapes, tmp_path_factory):
    """Gives a model's config and checkpoint after one epoch of `afplugins train`."""
    folder = tmp_path_factory.mktemp('trained')

    def train(name):
        config = folder / name / f'{name}.py'
        if not config.exists():
            is_ours = name in ('extremenet', 'saccade', 'squeeze', 'triplet')
            extra = "model['bbox_head']['prior_logit'] = -2.19" if is_ours else ''
            with pytest.MonkeyPatch.context() as process:
                process.setattr(sys, 'argv', ['afplugins'])
                process.setenv('LOCAL_RANK', '0')
                assert invoke('train', quick_config(config.parent, name, shapes, extra=extra)).exit_code == 0
        return config, config.parent / 'run' / 'epoch_1.pth'

    return train
