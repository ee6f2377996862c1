"""Models and inputs for the benchmarks. Weights are random, so nothing is downloaded."""

from mmdet.models import BaseDetector
from mmdet.registry import MODELS
from mmdet.testing import demo_mm_inputs
from mmengine import Config

import afplugins
from afplugins_cli import catalog
from benchmarks.timing import DEVICE


def build(name: str, size: str, num_classes: int = 80, changes: dict | None = None) -> BaseDetector:
    cfg = Config.fromfile(afplugins.config_path(getattr(catalog.MODELS[name], size)))
    cfg.merge_from_dict({'model.backbone.init_cfg': None, 'model.bbox_head.num_classes': num_classes})
    cfg.merge_from_dict({f'model.{key}': value for key, value in (changes or {}).items()})
    model = MODELS.build(cfg.model)
    model.init_weights()
    model.cfg = cfg
    return model.to(DEVICE)


def batch(images: int, height: int, width: int, objects: int = 1, num_classes: int = 3) -> dict:
    return demo_mm_inputs(images, [[3, height, width]] * images, num_items=[objects] * images, num_classes=num_classes)
