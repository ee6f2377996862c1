import subprocess

import click

from afplugins_cli import stack
from afplugins_cli.commands.doctor import report_stack
from afplugins_cli.mmcv_wheel import PIP, TorchBuild, cached_wheel

# By import name. Installing torch may replace setuptools, so pkg_resources comes after it.
REQUIREMENTS = {
    'torch': 'torch==2.13.0',
    'pkg_resources': 'setuptools<82',
    'mmengine': 'mmengine==0.10.7',
    'cv2': 'opencv-python-headless',
    'mmdet': 'mmdet==3.3.0',
    'pycocotools': 'pycocotools',
}


def install(*requirements: str) -> None:
    click.echo(f'Installing {" ".join(requirements)}')
    subprocess.run([*PIP, 'install', '--quiet', *requirements], check=True)


def install_missing() -> None:
    had_opencv = stack.is_present('cv2')
    for package, requirement in REQUIREMENTS.items():
        if not stack.is_present(package):
            install(requirement)
    if not stack.is_present('mmcv'):
        install('ninja', 'wheel', 'psutil')
        install(str(cached_wheel(TorchBuild.installed())))
    # mmengine brings OpenCV's desktop build, which does not load on a server without libGL.
    if not had_opencv and not stack.imports('cv2'):
        subprocess.run([*PIP, 'uninstall', '--quiet', '--yes', 'opencv-python'], check=True)
        install('--force-reinstall', '--no-deps', 'opencv-python-headless')


@click.command()
def setup() -> None:
    """Install what is missing of torch, mmengine, mmcv and mmdet."""
    if not stack.uses_fork():
        try:
            install_missing()
        except subprocess.CalledProcessError as error:
            raise click.ClickException('A step failed (see above). Mend that and run this again.') from error
    elif not all(map(stack.is_present, stack.PROBES)):
        raise click.ClickException(
            'This environment holds part of the onedl fork, which the upstream packages would overwrite. '
            'Complete it: pip install --no-build-isolation onedl-mmengine onedl-mmcv onedl-mmdetection'
        )
    report_stack()
