"""Check a config against its data."""

from collections.abc import Iterable, Iterator, Sequence

from mmengine.dataset import BaseDataset

from afplugins.datasets.report import DataReport, check_data
from afplugins.datasets.wrappers import unwrap


def preflight(model_cfg: dict, wrapped: Iterable[object]) -> DataReport:
    """Raise for what is wrong with the classes, and report on the files."""
    datasets = [inner for dataset in wrapped for inner in unwrap(dataset)]
    require_same_classes(model_cfg, datasets)
    return check_data(datasets)


def require_same_classes(model_cfg: dict, datasets: Sequence[BaseDataset]) -> None:
    classes = tuple(datasets[0].metainfo.get('classes') or ())
    for dataset in datasets:
        if len(dataset) == 0:
            raise ValueError(f'{dataset.ann_file} gives no images. Do the config and the file name the same classes?')
        if (others := tuple(dataset.metainfo.get('classes') or ())) != classes:
            raise ValueError(f'One data set has the classes {classes} and another {others}. Give all one `metainfo`.')
    for count in _class_counts(model_cfg):
        if classes and count != len(classes):
            raise ValueError(f'The head has num_classes={count}, but the data has {len(classes)} classes.')


def _class_counts(cfg: object) -> Iterator[int]:
    """Of every ``bbox_head``, however deep: those of a cascade, or of a model under test-time augmentation."""
    if isinstance(cfg, dict):
        heads = cfg.get('bbox_head') or []
        yield from (
            head['num_classes'] for head in (heads if isinstance(heads, list) else [heads]) if 'num_classes' in head
        )
        for name in ('module', 'roi_head'):
            yield from _class_counts(cfg.get(name))
