from collections import Counter
from pathlib import Path
from typing import Any, ClassVar

from mmdet.datasets import CocoDataset
from mmdet.registry import DATASETS

from afplugins.datasets.coco_index import CocoIndex
from afplugins.datasets.folder import CROWDS, open_labels
from afplugins.datasets.images import size_of


@DATASETS.register_module()
class CocoByNameDataset(CocoDataset):
    """``CocoDataset`` in which label i is ``classes[i]``, whatever order the file lists its categories in.

    With ``split`` ('train', 'val' or 'test') and an empty ``ann_file``, it reads that part of the
    COCO, VOC or YOLO folder ``data_root``. Without ``classes`` it takes the file's names, sorted
    unless they are COCO's. ``dropped`` names the boxes that it left out.
    """

    METAINFO: ClassVar = dict(CocoDataset.METAINFO, palette='random')  # COCO's palette ends at 80 classes

    def __init__(self, *args: Any, split: str | None = None, **stock_arguments: Any) -> None:
        self.split = split
        self.has_classes = 'classes' in (stock_arguments.get('metainfo') or {})
        self.dropped: list[str] = []
        super().__init__(*args, **stock_arguments)

    def COCOAPI(self, local_path: str) -> CocoIndex:
        """The stock loader calls this in place of a class."""
        index = open_labels(self.ann_file and local_path, self.data_root, self.split)
        if not self.has_classes and set(index.ids_by_name) != set(self.metainfo['classes']):
            self._metainfo['classes'] = tuple(sorted(index.ids_by_name))
        wanted = set(index.get_cat_ids(self.metainfo['classes']))
        counts = Counter(entry['category_id'] for entry in index.anns.values() if entry['category_id'] not in wanted)
        self.dropped = index.dropped + [
            f'{count} boxes of {index.cats[id_]["name"]!r}, which is not among the classes'
            for id_, count in counts.items()
        ]
        if crowds := sum(entry['iscrowd'] for entry in index.anns.values()):
            self.dropped.append(f'{crowds} boxes marked as crowds or difficult, which {CROWDS}')
        return index

    def parse_data_info(self, raw_data_info: dict) -> dict:
        image = raw_data_info['raw_img_info']
        if not (image['width'] and image['height']):
            image['width'], image['height'] = size_of(Path(self.data_prefix['img'], image['file_name']))
        info = super().parse_data_info({**raw_data_info, 'raw_ann_info': []})
        # One at a time, because the stock parser drops some annotations and does not say which.
        for annotation in raw_data_info['raw_ann_info']:
            for instance in super().parse_data_info({**raw_data_info, 'raw_ann_info': [annotation]})['instances']:
                try:
                    info['instances'].append({**instance, **self.extras(annotation, instance)})
                except ValueError as error:
                    raise ValueError(f'The object at {annotation["bbox"]} in {info["img_path"]}: {error}') from error
        return info

    def extras(self, annotation: dict, instance: dict) -> dict:
        """What an object takes to the pipeline beside the stock fields."""
        return dict(keypoints=annotation['keypoints']) if annotation.get('keypoints') else {}
