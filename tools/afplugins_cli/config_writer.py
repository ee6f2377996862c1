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

model = dict(bbox_head=dict(num_classes=len(metainfo['classes'])))
train_dataloader = dict(dataset=dict(data, ann_file='annotations/train.json', data_prefix=dict(img='train/')))
val_dataloader = dict(dataset=dict(data, ann_file='annotations/val.json', data_prefix=dict(img='val/')))
val_evaluator = dict(type='CocoByNameMetric', ann_file=data_root + '/annotations/val.json')
test_dataloader = val_dataloader
test_evaluator = val_evaluator
"""


def small_epochs(num_images: int) -> int:
    """Enough passes to see about 3,000 images, which is what the small models need, and at least 4."""
    return min(max(round(3000 / num_images), 4), 100)


def write_config(path: Path, model: str, size: str, folder: 'DataFolder', epochs: int | None = None) -> None:
    for text in (str(folder.root), *folder.classes):
        if '{{' in text:
            raise ValueError(f'mmengine would take the double brace in {text!r} for a template. Rename it.')
    text = TEMPLATE.format(base=getattr(MODELS[model], size), root=str(folder.root), classes=folder.classes)
    if size == 'small':
        epochs = epochs or small_epochs(folder.train.num_images)
        text += f'train_cfg = dict(max_epochs={epochs}, val_interval={epochs})\n'
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open('x', encoding='utf-8') as file:
        file.write(text)
