"""Write the short config that points one of our models at a user's data."""

from pathlib import Path
from typing import TYPE_CHECKING

from afplugins_cli.catalog import MODELS

if TYPE_CHECKING:
    from afplugins.datasets.folder import DataFolder

TEMPLATE = """\
_base_ = __import__('afplugins').config_path({base!r})

data_root = {root!r}
metainfo = dict(classes={classes!r})
data = dict(type='CocoByNameDataset', data_root=data_root, metainfo=metainfo)
train_data = dict(data, ann_file='annotations/train.json', data_prefix=dict(img='train/'))
val_data = dict(data, ann_file='annotations/val.json', data_prefix=dict(img='val/'))

model = dict(bbox_head=dict(num_classes=len(metainfo['classes'])))
train_dataloader = dict(dataset={train_data})
val_dataloader = dict(dataset=val_data)
val_evaluator = dict(type='CocoByNameMetric', ann_file=data_root + '/annotations/val.json')
test_dataloader = val_dataloader
test_evaluator = val_evaluator
"""


def needs_midpoints(model: str, folder: 'DataFolder') -> bool:
    return MODELS[model].needs_outlines and folder.train.num_box_only > 0


def write_config(path: Path, model: str, size: str, folder: 'DataFolder', epochs: int | None = None) -> None:
    for name in (str(folder.root), *folder.classes):
        if '{{' in name:
            raise ValueError(f'mmengine would take the double brace in {name!r} for a template. Rename it.')
    entry = MODELS[model]
    train_data = 'train_data'
    if entry.needs_outlines:
        train_data = f"dict(train_data, type='ExtremePointDataset', side_midpoints={needs_midpoints(model, folder)})"
    text = TEMPLATE.format(
        base=getattr(entry, size), root=str(folder.root), classes=folder.classes, train_data=train_data
    )
    if size == 'small':
        epochs = epochs or min(max(round(entry.images_to_see / folder.train.num_images), 4), 100)
        text += f'train_cfg = dict(max_epochs={epochs}, val_interval={epochs})\n'
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open('x', encoding='utf-8') as file:
        file.write(text)
