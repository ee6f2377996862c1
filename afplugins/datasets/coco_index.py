"""A COCO annotation file, read so that harmless differences between tools change no result."""

import json
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

from mmdet.datasets.api_wrappers import COCO


class CocoIndex(COCO):
    """pycocotools' index, with annotations renumbered and categories looked up by name, in order."""

    def __init__(self, annotation_file: str | Path) -> None:
        super().__init__()
        self.file = annotation_file
        try:
            self.dataset = json.loads(Path(annotation_file).read_bytes())
            self._normalize()
        except (ValueError, TypeError) as error:
            raise ValueError(f'{annotation_file} is not a valid COCO annotation file: {error}') from error
        except KeyError as error:
            raise ValueError(f'{annotation_file} is not a valid COCO annotation file: {error} is missing') from error
        self.createIndex()
        self.img_ann_map, self.cat_img_map = self.imgToAnns, self.catToImgs

    def _normalize(self) -> None:
        images = _ids_by_text(self.dataset['images'], 'file_name')
        categories = _ids_by_text(self.dataset['categories'], 'name')
        if len(images) < len(self.dataset['images']):
            raise ValueError('an image is listed twice')
        self.ids_by_name = {category['name']: category['id'] for category in self.dataset['categories']}
        if len(self.ids_by_name) < len(categories):
            raise ValueError('two categories have the same name')
        self.dataset['categories'] = [dict(id=id_, name=name) for name, id_ in self.ids_by_name.items()]
        self.dataset.setdefault('info', {})
        for image in self.dataset['images']:
            image['file_name'] = image['file_name'].replace('\\', '/')
        # From 1, because COCOeval reads a match with annotation 0 as no match.
        for number, annotation in enumerate(self.dataset.setdefault('annotations', []), start=1):
            for key, known in (('image_id', images), ('category_id', categories)):
                if str(annotation[key]) not in known:
                    raise ValueError(f'annotation number {number} has the unlisted {key} {annotation[key]!r}')
                annotation[key] = known[str(annotation[key])]
            _, _, width, height = annotation['bbox']
            annotation.update(id=number, area=annotation.get('area') or width * height)
            annotation['iscrowd'] = int(annotation.get('iscrowd') or 0)

    def get_cat_ids(self, cat_names: Sequence[str]) -> list:
        """The id of each name, in the order given; pycocotools answers in the file's order and skips typos."""
        for name in cat_names:
            if name not in self.ids_by_name:
                nearest = get_close_matches(name, self.ids_by_name, n=1, cutoff=0)
                raise ValueError(f'{self.file} has no category {name!r}. The nearest it has: {nearest}')
        return [self.ids_by_name[name] for name in cat_names]


def _ids_by_text(entries: list[dict], name_key: str) -> dict:
    """Look-up table for ids, which some tools write as a number in one place and a string in another."""
    names: dict = {}
    for entry in entries:
        if names.setdefault(str(entry['id']), entry[name_key]) != entry[name_key]:
            raise ValueError(f'{names[str(entry["id"])]!r} and {entry[name_key]!r} share the id {entry["id"]!r}')
    return {str(entry['id']): entry['id'] for entry in entries}
