"""Models and inputs for the benchmarks. Weights are random, so nothing is downloaded."""

import tempfile
from pathlib import Path

from mmdet.models import BaseDetector
from mmdet.registry import MODELS
from mmdet.testing import demo_mm_inputs
from mmengine import Config

import afplugins
from afplugins.datasets.folder import DataFolder
from afplugins_cli import catalog
from afplugins_cli.config_writer import write_config
from benchmarks.timing import DEVICE


def build(name: str, size: str, num_classes: int = 80, changes: dict | None = None) -> BaseDetector:
    cfg = Config.fromfile(afplugins.config_path(getattr(catalog.MODELS[name], size)))
    cfg.merge_from_dict({'model.bbox_head.num_classes': num_classes})
    cfg.merge_from_dict({f'model.{key}': value for key, value in (changes or {}).items()})
    return _from_config(cfg)


def build_for(name: str, size: str, data: Path, changes: dict) -> BaseDetector:
    """With the config that `afplugins new` writes for the data."""
    folder = DataFolder.read(data)
    with tempfile.TemporaryDirectory() as scratch:
        write_config(Path(scratch, 'config.py'), name, size, folder)
        cfg = Config.fromfile(Path(scratch, 'config.py'))
    cfg.merge_from_dict(changes)
    model = _from_config(cfg)
    model.dataset_meta = dict(classes=folder.classes)
    return model


def _from_config(cfg: Config) -> BaseDetector:
    cfg.model.backbone.pop('init_cfg', None)
    model = MODELS.build(cfg.model)
    model.init_weights()
    model.cfg = cfg
    return model.to(DEVICE)


def batch(images: int, height: int, width: int, objects: int = 1, num_classes: int = 3) -> dict:
    return demo_mm_inputs(images, [[3, height, width]] * images, num_items=[objects] * images, num_classes=num_classes)
