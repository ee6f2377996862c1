"""Build mmcv's compiled operators for the installed torch, once per torch build."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

import click
import platformdirs
from packaging.version import Version
from tqdm import tqdm

MMCV = 'mmcv-2.1.0'
PIP = [sys.executable, '-m', 'pip']

_TORCH_PROGRAM = """
import json, os, torch
gpus = sorted({'%d.%d' % torch.cuda.get_device_capability(i) for i in range(torch.cuda.device_count())})
with_gpu = gpus or os.environ.get('FORCE_CUDA') == '1'
architectures = os.environ.get('TORCH_CUDA_ARCH_LIST', ' '.join(gpus))
print(json.dumps([torch.__version__, f'cuda{torch.version.cuda}-{architectures}' if with_gpu else 'cpu']))
"""


class TorchBuild(NamedTuple):
    version: str
    target: str  # 'cpu', or the CUDA version and GPU architectures that mmcv compiles for

    @classmethod
    def installed(cls) -> 'TorchBuild':
        output = subprocess.check_output([sys.executable, '-W', 'ignore', '-c', _TORCH_PROGRAM], text=True)
        return cls(*json.loads(output.splitlines()[-1]))

    @property
    def cache_dir(self) -> Path:
        key = f'{sys.implementation.cache_tag}-{sysconfig.get_platform()}-torch{self.version}-{self.target}'
        return platformdirs.user_cache_path('afplugins') / MMCV / re.sub(r'[^\w.+-]', '_', key)

    @property
    def cxx_standard(self) -> str:
        """mmcv asks for C++17, which the headers of torch 2.14 refuse."""
        return 'c++20' if Version(self.version).release >= (2, 14) else 'c++17'


def cached_wheel(torch: TorchBuild) -> Path:
    """Return the wheel that fits this torch, building it first if the cache has none."""
    if not any(torch.cache_dir.glob('*.whl')):
        if sys.version_info >= (3, 13):
            raise click.ClickException(f'The build script of {MMCV} needs Python 3.10, 3.11 or 3.12.')
        torch.cache_dir.mkdir(parents=True, exist_ok=True)
        click.echo(f'Building {MMCV} for torch {torch.version} ({torch.target}). This takes minutes, once.')
        with tempfile.TemporaryDirectory(dir=torch.cache_dir) as scratch:
            source = _fetch_source(Path(scratch), torch.cxx_standard)
            wheel = _compile(source, log=torch.cache_dir / 'build.log')
            wheel.replace(torch.cache_dir / wheel.name)  # an interrupted build leaves no wheel behind
    return next(torch.cache_dir.glob('*.whl'))


def _fetch_source(folder: Path, cxx_standard: str) -> Path:
    options = ['--quiet', '--no-deps', '--no-binary=mmcv', '--no-build-isolation', '--dest', str(folder)]
    subprocess.run([*PIP, 'download', *options, MMCV.replace('-', '==')], check=True)
    shutil.unpack_archive(folder / f'{MMCV}.tar.gz', folder)
    script = folder / MMCV / 'setup.py'
    script.write_bytes(script.read_bytes().replace(b'c++17', cxx_standard.encode()))
    return script.parent


def _compile(source: Path, log: Path) -> Path:
    environment = {
        'MAX_JOBS': str(os.cpu_count()),
        **os.environ,
        # Debug symbols would nearly double the build time.
        **{flags: f'{os.environ.get(flags, "")} -g0' for flags in ('CFLAGS', 'CXXFLAGS')},
        # ninja is installed beside this interpreter, whose environment may not be activated.
        'PATH': os.pathsep.join([sysconfig.get_path('scripts'), os.environ['PATH']]),
        'MMCV_WITH_OPS': '1',
    }
    options = ['--verbose', '--no-deps', '--no-build-isolation', '--wheel-dir', str(source.parent)]
    with (
        subprocess.Popen(
            [*PIP, 'wheel', *options, str(source)],
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as build,
        log.open('wb') as record,
        tqdm(desc='Compiling', unit='file') as bar,
    ):
        for line in build.stdout or ():
            record.write(line)
            if step := re.match(rb'\s*\[(\d+)/(\d+)\]', line):
                bar.total = int(step[2])
                bar.update(int(step[1]) - bar.n)
    if build.returncode:
        raise click.ClickException(
            f'mmcv did not build. It needs a C++ compiler, and nvcc if there is a GPU. The full output is in {log}'
        )
    return next(source.parent.glob('*.whl'))
