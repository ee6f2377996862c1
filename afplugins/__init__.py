"""Anchor-free and NMS-free detectors for MMDetection. Importing the package registers them all."""

try:
    import mmcv.ops
    import mmdet.models
except Exception as error:  # a broken stack fails with assertions and loader errors too
    raise ImportError(
        f'afplugins needs torch, mmengine, mmcv and mmdet, which failed to load ({error}). '
        'Run `afplugins setup` to install them, or `afplugins doctor` to see what is wrong.'
    ) from error

from afplugins import datasets, engine, evaluation, models, ops
from afplugins.deploy import Inferencer, accelerate
from afplugins.paths import config_path
from afplugins.safe_parts import use_safe_parts

__all__ = [
    'Inferencer',
    'accelerate',
    'config_path',
    'datasets',
    'engine',
    'evaluation',
    'models',
    'ops',
    'use_safe_parts',
]
