from pathlib import Path
from xml.etree import ElementTree

from afplugins.datasets.coco_content import normalize_object
from afplugins.datasets.layouts.listing import Labels, Listing, Picture


def read_voc_folder(listing: Listing) -> Labels | None:
    if not (files := listing.files('.xml')):
        return None
    listed, pictures = listing.listed_splits(), []
    for file in files:
        try:
            root = ElementTree.parse(file).getroot()
            if root.tag != 'annotation':
                continue
            width, height = (int(float(root.findtext(f'size/{side}') or 0)) for side in ('width', 'height'))
            objects = list(map(_read_object, root.findall('object')))
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise ValueError(f'{file} is not a valid Pascal VOC file: {error}') from error
        path = _find_image(listing, file, (root.findtext('filename') or '').strip().replace('\\', '/'))
        split = listed.get(file.stem) or listing.split_of(file) or listing.split_of(path)
        pictures.append(Picture(path, split, (width, height), objects, file))
    classes = sorted({entry['name'] for picture in pictures for entry in picture.objects})
    return Labels(classes, pictures) if pictures else None


def _read_object(element: ElementTree.Element) -> dict:
    def text(path: str) -> str:
        if not (value := (element.findtext(path) or '').strip()):
            raise ValueError(f'an object has no {path}')
        return value

    x1, y1, x2, y2 = (float(text(f'bndbox/{side}')) for side in ('xmin', 'ymin', 'xmax', 'ymax'))
    # VOC neither rewards nor punishes a difficult object, which is what COCO does with a crowd.
    difficult = (element.findtext('difficult') or '').strip().lower() in ('1', 'true')
    return normalize_object(dict(name=text('name'), bbox=[x1, y1, x2 - x1, y2 - y1], iscrowd=difficult))


def _find_image(listing: Listing, file: Path, stated: str) -> Path:
    """By the XML file's own name first: renaming a pair leaves the name inside behind."""
    split = listing.split_of(file)
    return (
        listing.find_image(file.stem + (Path(stated).suffix or '.jpg'), file, split, any_suffix=True)
        or listing.find_image(stated, file, split)
        or file.with_suffix('.jpg')
    )
