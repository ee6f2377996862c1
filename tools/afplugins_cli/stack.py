"""Find out whether the host stack (torch and the mm* packages) is present and works."""

import importlib
import json
import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec
from typing import NamedTuple

# In import order, each with the statement that proves it usable.
PROBES = {
    'torch': 'import torch',
    'cv2': 'import cv2',
    'mmengine': 'import mmengine.runner',
    'mmcv': 'from mmcv.ops import nms; nms(torch.ones(1, 4), torch.ones(1), 0.5)',
    'pycocotools': 'import pycocotools.mask',
    'mmdet': 'import mmdet.apis, mmengine.utils; mmengine.utils.get_installed_path("mmdet")',
}

_PROBE_PROGRAM = """
import json, sys
for name, statement in json.loads(sys.argv[1]).items():
    exec(statement)
    print('works:', name, getattr(sys.modules[name], '__version__', ''), flush=True)
"""


class Fault(NamedTuple):
    package: str
    cause: str
    remedy: str


def is_present(package: str) -> bool:
    importlib.invalidate_caches()
    return find_spec(package) is not None


def imports(package: str) -> bool:
    return subprocess.run([sys.executable, '-c', f'import {package}'], capture_output=True).returncode == 0


def uses_fork() -> bool:
    """Whether any package of the maintained fork, which shares the import names, is installed."""
    return any(any(metadata.distributions(name=f'onedl-{name}')) for name in ('mmdetection', 'mmcv', 'mmengine'))


def examine() -> tuple[dict[str, str], Fault | None]:
    """Return the versions of the packages that work, and the first fault.

    The imports run in a child process, because operators built for another torch can crash it.
    """
    run = subprocess.run(
        [sys.executable, '-W', 'ignore', '-c', _PROBE_PROGRAM, json.dumps(PROBES)],
        capture_output=True,
        text=True,
    )
    reports = (line.split(' ', 2) for line in run.stdout.splitlines() if line.startswith('works: '))
    versions = {name: version for _, name, version in reports}
    failed = next((name for name in PROBES if name not in versions), None)
    if failed is None:
        return versions, None
    if not is_present(failed):
        return versions, Fault(failed, 'not installed', 'afplugins setup')
    cause = (run.stderr.strip().splitlines() or [f'the import ended with status {run.returncode}'])[-1]
    return versions, Fault(failed, cause, remedy_for(failed, cause))


def remedy_for(package: str, cause: str) -> str:
    if 'pkg_resources' in cause:
        return 'afplugins setup'
    if package == 'cv2':
        # The default OpenCV wheel links to desktop libraries that servers lack.
        return 'pip uninstall opencv-python && pip install --force-reinstall --no-deps opencv-python-headless'
    culprit = 'mmcv' if 'MMCV==' in cause else package
    distributions = sorted(set(metadata.packages_distributions().get(culprit, [culprit])))
    return f'pip uninstall {" ".join(distributions)} && afplugins setup'
