import math
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from mmdet.datasets.api_wrappers import COCO

from afplugins.datasets.coco_content import read_coco


class CocoIndex(COCO):
    """pycocotools' index, with categories looked up by name, in order.

    Boxes that mmdet cannot train on are left out for scoring too, and named in ``dropped``.
    ``content`` stands for the file's, in the form that ``read_coco`` gives.
    """

    def __init__(self, annotation_file: str | Path, content: dict | None = None) -> None:
        super().__init__()
        self.file = annotation_file
        self.dataset = {'info': {}, **(content or read_coco(annotation_file))}
        self.imgs = {image['id']: image for image in self.dataset['images']}
        self.cats = {category['id']: category for category in self.dataset['categories']}
        self.ids_by_name = {category['name']: id_ for id_, category in self.cats.items()}
        self.dropped: list[str] = []
        self.img_ann_map, self.cat_img_map = self.imgToAnns, self.catToImgs  # mmdet's names for them
        for annotation in self.dataset['annotations']:
            image = self.imgs[annotation['image_id']]
            if reason := _reason_to_drop(annotation, image):
                self.dropped.append(f'{image["file_name"]}: the box {annotation["bbox"]} {reason}')
                continue
            # From 1, because COCOeval reads a match with annotation 0 as no match.
            annotation = self.anns[len(self.anns) + 1] = dict(annotation, id=len(self.anns) + 1)
            self.imgToAnns[image['id']].append(annotation)
            self.catToImgs[annotation['category_id']].append(image['id'])
        self.dataset['annotations'] = list(self.anns.values())

    def with_sizes(self, seen: dict[int, dict]) -> 'CocoIndex':
        """Where the file gives no size, take the ``width`` and ``height`` seen, which may leave more boxes outside."""
        unsized = [image for image in self.imgs.values() if not (image['width'] and image['height'])]
        for image in unsized:
            image.update({side: seen.get(image['id'], {}).get(side, 0) for side in ('width', 'height')})
        return CocoIndex(self.file, self.dataset) if unsized else self

    def get_cat_ids(self, cat_names: Sequence[str]) -> list:
        """The id of each name, in the order given; pycocotools answers in the file's order and skips typos."""
        if len(set(cat_names)) < len(cat_names):
            raise ValueError(f'A name stands twice in the classes {cat_names}.')
        for name in cat_names:
            if name not in self.ids_by_name:
                nearest = get_close_matches(str(name), self.ids_by_name, n=1, cutoff=0)
                raise ValueError(f'{self.file} has no category {name!r}. The nearest it has: {nearest}')
        return [self.ids_by_name[name] for name in cat_names]


def _reason_to_drop(annotation: dict, image: dict) -> str | None:
    x, y, width, height = annotation['bbox']
    if annotation.get('ignore'):
        return 'is marked `ignore`'
    if not math.isfinite(x + y + width + height):
        return 'is not finite'
    if min(width, height) < 1:
        return 'is under a pixel wide or high'
    if min(x + width, y + height) <= 0 or x >= (image['width'] or math.inf) or y >= (image['height'] or math.inf):
        return 'lies outside the image'
    return None
