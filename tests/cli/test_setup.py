import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from afplugins_cli import mmcv_wheel, stack
from afplugins_cli.commands import setup
from afplugins_cli.main import main
from afplugins_cli.mmcv_wheel import TorchBuild


@pytest.fixture
def installs(monkeypatch):
    """What `setup` would ask of pip, in an environment that lacks the packages in `.absent`."""

    class Installs(list):
        absent = ()

    record = Installs()
    monkeypatch.setattr(stack, 'is_present', lambda package: package not in record.absent)
    monkeypatch.setattr(stack, 'uses_fork', lambda: False)
    monkeypatch.setattr(setup, 'install', lambda *requirements: record.extend(requirements))
    monkeypatch.setattr(setup, 'report_stack', lambda: None)
    monkeypatch.setattr(setup, 'cached_wheel', lambda torch: f'mmcv-for-{torch.version}.whl')
    monkeypatch.setattr(TorchBuild, 'installed', lambda: TorchBuild('2.14.1', 'cpu'))
    return record


@pytest.mark.parametrize(
    ('absent', 'expected'),
    [
        ((), []),
        (('mmdet',), ['mmdet==3.3.0']),
        (('mmcv', 'pkg_resources'), ['setuptools<82', 'ninja', 'wheel', 'psutil', 'mmcv-for-2.14.1.whl']),
    ],
)
def test_setup_installs_only_what_is_missing(installs, absent, expected):
    installs.absent = absent
    assert CliRunner().invoke(main, ['setup']).exit_code == 0
    assert installs == expected


@pytest.mark.parametrize(('absent', 'replaced'), [(('mmengine', 'cv2'), True), (('mmengine',), False)])
def test_an_opencv_that_does_not_load_is_replaced_only_if_setup_brought_it(installs, absent, replaced, monkeypatch):
    installs.absent = absent
    monkeypatch.setattr(stack, 'imports', lambda package: False)
    monkeypatch.setattr(subprocess, 'run', lambda command, check: installs.append(f'remove {command[-1]}'))
    CliRunner().invoke(main, ['setup'])
    assert ('remove opencv-python' in installs) == (installs[-1] == 'opencv-python-headless') == replaced


def test_setup_never_mixes_upstream_packages_into_the_fork(installs, monkeypatch):
    installs.absent = ('mmcv',)
    monkeypatch.setattr(stack, 'uses_fork', lambda: True)
    assert 'onedl-mmcv' in CliRunner().invoke(main, ['setup']).output
    assert installs == []


def test_a_wheel_is_built_once_for_each_torch_with_the_standard_that_it_needs(tmp_path, monkeypatch):
    standards = []

    def compile_wheel(source, log):
        (source / 'mmcv.whl').touch()
        return source / 'mmcv.whl'

    monkeypatch.setattr(mmcv_wheel.platformdirs, 'user_cache_path', lambda name: tmp_path)
    monkeypatch.setattr(mmcv_wheel, '_fetch_source', lambda folder, standard: standards.append(standard) or folder)
    monkeypatch.setattr(mmcv_wheel, '_compile', compile_wheel)
    builds = [
        TorchBuild('2.13.0+cpu', 'cpu'),
        TorchBuild('2.14.0a0+cu130', 'cpu'),
        TorchBuild('2.14.0a0+cu130', 'cuda13.0-9.0'),
    ]
    assert len({mmcv_wheel.cached_wheel(build) for build in builds * 2}) == 3
    assert standards == ['c++17', 'c++20', 'c++20']


def run_with_broken_torch(tmp_path, source, *arguments):
    (tmp_path / 'torch.py').write_text(source)
    environment = dict(os.environ, PYTHONPATH=str(tmp_path))
    return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize('source', ['raise OSError("undefined symbol")', 'import os; os._exit(9)'])
def test_help_and_doctor_work_on_a_broken_stack(tmp_path, source):
    assert 'doctor' in run_with_broken_torch(tmp_path, source, '-m', 'afplugins_cli', '--help').stdout
    result = run_with_broken_torch(tmp_path, source, '-m', 'afplugins_cli', 'doctor')
    assert result.returncode == 1
    assert 'pip uninstall torch && afplugins setup' in result.stderr


@pytest.mark.parametrize(
    'use', [['-c', 'import afplugins'], ['-m', 'afplugins_cli', 'list'], ['-m', 'afplugins_cli', 'train']]
)
def test_any_other_use_says_what_to_run(tmp_path, use):
    result = run_with_broken_torch(tmp_path, 'raise ModuleNotFoundError("No module named torch")', *use)
    assert result.returncode == 1
    assert 'afplugins setup' in result.stderr.splitlines()[-1]


def test_doctor_accepts_the_real_stack():
    result = CliRunner().invoke(main, ['doctor'])
    assert result.exit_code == 0
    assert [line.split()[1] for line in result.output.splitlines()] == list(stack.PROBES)
