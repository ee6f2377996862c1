import json
from collections import defaultdict
from pathlib import Path

from afplugins.datasets.coco_content import read_coco
from afplugins.datasets.layouts.listing import Labels, Listing, Picture, split_named_in

# COCO's own download labels the same images for other tasks.
OTHER_TASKS = ('captions_', 'image_info_', 'panoptic_', 'person_keypoints_', 'stuff_')


def read_coco_folder(listing: Listing) -> Labels | None:
    files = listing.files('.json')
    if any(file.name.startswith('instances_') for file in files):
        files = [file for file in files if not file.name.startswith(OTHER_TASKS)]
    splits = {file: split_named_in(str(file.relative_to(listing.root))) for file in filter(_looks_like_coco, files)}
    has_train_file = 'train' in splits.values()
    categories: dict[str | None, dict[str, dict]] = defaultdict(dict)  # by split and name
    pictures = []
    for file, split in splits.items():
        content = read_coco(file)
        categories[split].update({category['name']: category for category in content['categories']})
        names = {category['id']: category['name'] for category in content['categories']}
        objects = defaultdict(list)
        for annotation in content['annotations']:
            objects[annotation['image_id']].append(dict(annotation, name=names[annotation['category_id']]))
        paths = [listing.find_image(image['file_name'], file, split) for image in content['images']]
        home = next((path for path in paths if path), file).parent  # where a missing image is said to belong
        for image, found in zip(content['images'], paths):
            path = found or home / image['file_name']
            size = image['width'], image['height']
            pictures.append(
                Picture(
                    path, split if split or has_train_file else listing.split_of(path), size, objects[image['id']], file
                )
            )
    if not categories:
        return None

    used = {entry['name'] for picture in pictures if picture.split or not has_train_file for entry in picture.objects}
    listed = categories.get('train') or {name: entry for part in categories.values() for name, entry in part.items()}
    if unknown := used - listed.keys():
        raise ValueError(f'All splits must have the same categories, but the training file lacks {sorted(unknown)}.')
    parents = {entry.get('supercategory') for name, entry in listed.items() if entry.get('supercategory') != name}
    placeholders = {name for name in listed if name in parents or name.strip('_').lower() == 'background'} - used
    return Labels([name for name in listed if name not in placeholders], pictures)


def _looks_like_coco(file: Path) -> bool:
    """By its keys as text, so that a damaged file is reported and not passed over."""
    content = file.read_bytes()
    text = content.decode(json.detect_encoding(content), errors='replace')
    return '"file_name"' in text and any(key in text for key in ('"images"', '"annotations"'))
