"""Write configs. Users' text reaches them only as Python literals."""

import math
from pathlib import Path
from pprint import pformat
from typing import TYPE_CHECKING, Any

from afplugins_cli.catalog import MODELS

if TYPE_CHECKING:
    from afplugins.datasets.folder import DataFolder

TEMPLATE = """\
_base_ = __import__('afplugins').config_path({base!r})

data_root = {root!r}
metainfo = dict(classes={classes!r})
data = dict(type='CocoByNameDataset', data_root=data_root, ann_file='', data_prefix=dict(img=''), metainfo=metainfo)
train_data = dict(data, split='train', filter_cfg=None)
val_data = dict(data, split='val')

model = dict(bbox_head=dict(num_classes=len(metainfo['classes'])){limits})
train_dataloader = dict(dataset={train_data})
val_dataloader = dict(dataset={val_data})
val_evaluator = dict({replace}type='CocoByNameMetric', ann_file='', data_root=data_root, split='val')
test_dataloader = dict(dataset=dict(val_dataloader['dataset']))
test_evaluator = dict(val_evaluator)
"""
# The training set, the validation set, and whether the evaluator replaces the inherited one.
WIRING = {
    'plain': ('train_data', 'val_data', ''),
    'mosaics': ('dict(dataset=train_data)', 'val_data', ''),
    'voc': (
        'dict(train_data, _delete_=True, pipeline=_base_.train_pipeline)',
        'dict(val_data, _delete_=True, test_mode=True, pipeline=_base_.test_pipeline)',
        '_delete_=True, ',
    ),
}


def require_new_config(path: Path) -> None:
    if path.suffix != '.py':
        raise ValueError(f'The name of a config must end in .py, which {path} does not.')
    if path.exists():
        raise ValueError(f'{path} exists already. Name another file with -o.')


def needs_midpoints(model: str, folder: 'DataFolder') -> bool:
    return MODELS[model].needs_outlines and folder.count_box_only() > 0


def write_config(path: Path, model: str, size: str, folder: 'DataFolder', epochs: int | None = None) -> None:
    """Point one of our models at a user's data."""
    entry = MODELS[model]
    train_data, val_data, replace = WIRING[entry.paper_data if size == 'paper' else 'plain']
    if entry.needs_outlines:
        train_data = f"dict(train_data, type='ExtremePointDataset', side_midpoints={needs_midpoints(model, folder)})"
    text = TEMPLATE.format(
        base=getattr(entry, size),
        root=str(folder.root),
        classes=folder.classes,
        train_data=train_data,
        val_data=val_data,
        replace=replace,
        limits=_limits(model, folder),
    )
    if size == 'small':
        epochs = epochs or min(max(round(entry.images_to_see / len(folder.splits['train'])), 4), 100)
        text += f'train_cfg = dict(max_epochs={epochs}, val_interval={max(epochs // 3, 2)})\n'
    _create(path, text)


def _limits(model: str, folder: 'DataFolder') -> str:
    """Room for the objects of the fullest image, where the usual 100 detections are too few."""
    most = max(len(picture.objects) for pictures in folder.splits.values() for picture in pictures)
    settings = ', '.join(f'{key}={math.ceil(most / 100) * 100}' for key in ('max_per_img', *MODELS[model].limits))
    return f', test_cfg=dict({settings})' if most > 100 else ''


def write_child_config(path: Path, base: Path, settings: dict) -> None:
    lines = [f'{name} = {pformat(_plain(value), width=100, sort_dicts=False)}' for name, value in settings.items()]
    _create(path, '\n'.join([f'_base_ = {str(base.resolve())!r}', '', *lines, '']))


def _plain(value: Any) -> Any:
    """Without mmengine's own dictionary class, and the notes that it leaves on inherited entries."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if key != '_scope_'}
    return type(value)(map(_plain, value)) if isinstance(value, list | tuple) else value


def _create(path: Path, text: str) -> None:
    if line := next((line for line in text.splitlines() if '{{' in line), None):
        raise ValueError(f'mmengine would take the double brace for a template. Rename it in: {line}')
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open('x', encoding='utf-8') as file:
        file.write(text)
