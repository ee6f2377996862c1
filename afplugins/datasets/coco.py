from typing import ClassVar

from mmdet.datasets import CocoDataset
from mmdet.registry import DATASETS

from afplugins.datasets.coco_index import CocoIndex


@DATASETS.register_module()
class CocoByNameDataset(CocoDataset):
    """``CocoDataset`` in which label i is ``classes[i]``, whatever order the file lists its categories in."""

    COCOAPI = CocoIndex
    METAINFO: ClassVar = dict(CocoDataset.METAINFO, palette='random')  # COCO's palette ends at 80 classes
