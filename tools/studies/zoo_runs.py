"""One small model's run in the zoo: train it, or go on with it, and read its figures."""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from mmengine import Config

from afplugins.datasets.folder import DataFolder
from afplugins.deploy.acceleration import accelerate
from afplugins.deploy.loading import load_detector
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.engine.checkpoint_hook import latest_checkpoint
from afplugins_cli.config_writer import write_config
from afplugins_cli.mmdet_tools import mmdet_tool
from studies.common import timed_score


class Figures(NamedTuple):
    ap: float
    ap50: float
    latency_ms: float
    parameters: int
    epochs: int
    minutes: float


class Run(NamedTuple):
    name: str
    root: Path

    @property
    def config(self) -> Path:
        return self.root / f'{self.name}.py'

    @property
    def folder(self) -> Path:
        return self.root / self.name

    @property
    def epochs(self) -> int:
        return Config.fromfile(self.config).train_cfg.max_epochs

    def logged_steps(self) -> list[dict]:
        """Over all starts of the run."""
        files = sorted(self.folder.glob('*/vis_data/scalars.json'))
        entries = (json.loads(line) for file in files for line in file.read_text('utf-8').splitlines())
        return [entry for entry in entries if 'loss' in entry]

    def finish(self, data: DataFolder) -> None:
        if not self.config.exists():
            write_config(self.config, self.name, 'small', data)
        elif Path(Config.fromfile(self.config).data_root) != data.root:
            raise ValueError(f'{self.root} holds runs on other data. Choose another --work-dir.')
        if not (self.folder / f'epoch_{self.epochs}.pth').exists():
            arguments = self.config, '--work-dir', self.folder, '--resume'
            subprocess.run([sys.executable, mmdet_tool('train'), *arguments], check=True)

    def figures(self) -> Figures:
        model = load_detector(self.config, Path(str(latest_checkpoint(str(self.folder)))))
        metrics, latency = timed_score(model, TorchDetector(accelerate(model)))
        steps = self.logged_steps()
        # The median, so that a pause or a busy spell of the machine does not count.
        seconds = max(step['iter'] for step in steps) * statistics.median(step['time'] for step in steps)
        parameters = sum(parameter.numel() for parameter in model.parameters())
        return Figures(metrics['bbox_mAP'], metrics['bbox_mAP_50'], latency, parameters, self.epochs, seconds / 60)
