"""See through the data sets that repeat, balance, mix or join others."""

from collections.abc import Callable
from typing import Any

from mmdet.registry import DATASETS
from mmengine.dataset import BaseDataset


def unwrap(dataset: Any) -> list[BaseDataset]:
    """The data sets that read files."""
    children = getattr(dataset, 'datasets', None) or ([dataset.dataset] if hasattr(dataset, 'dataset') else [])
    return [inner for child in children for inner in unwrap(child)] or [dataset]


def inner_datasets(cfg: dict) -> list[dict]:
    """``unwrap`` for a config."""
    children = cfg.get('datasets') or ([cfg['dataset']] if 'dataset' in cfg else [])
    return [inner for child in children for inner in inner_datasets(child)] or [cfg]


def with_inner(cfg: dict, change: Callable[[dict], dict]) -> dict:
    """A copy of a config, with each of its ``inner_datasets`` changed."""
    if 'datasets' in cfg:
        return dict(cfg, datasets=[with_inner(child, change) for child in cfg['datasets']])
    return dict(cfg, dataset=with_inner(cfg['dataset'], change)) if 'dataset' in cfg else change(cfg)


def image_paths(cfg: dict) -> list[str]:
    datasets = map(DATASETS.build, inner_datasets(cfg))
    return [dataset.get_data_info(index)['img_path'] for dataset in datasets for index in range(len(dataset))]
