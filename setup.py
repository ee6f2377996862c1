import shutil
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py


class BuildWithConfigs(build_py):
    """Ship the configs and launch scripts in ``afplugins/.mim``, where mim looks for them."""

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        mim = Path(self.build_lib, 'afplugins', '.mim')
        shutil.rmtree(mim, ignore_errors=True)
        shutil.copytree('configs', mim / 'configs', ignore=shutil.ignore_patterns('__pycache__'))
        (mim / 'tools').mkdir()
        shutil.copy('model-index.yml', mim)
        for script in ('train.py', 'test.py'):
            shutil.copy(Path('tools', script), mim / 'tools')


setup(
    packages=find_packages(include=['afplugins*']) + find_packages('tools', include=['afplugins_cli*']),
    package_dir={'afplugins': 'afplugins', 'afplugins_cli': 'tools/afplugins_cli'},
    cmdclass={'build_py': BuildWithConfigs},
)
