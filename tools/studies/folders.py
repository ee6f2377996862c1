"""The time and memory in which a large folder is read and checked."""

import json
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import cv2
import numpy as np
from mmdet.registry import DATASETS

from afplugins.datasets.folder import DataFolder
from afplugins.engine.preflight import preflight

BOXES = 5
VOC_OBJECT = (
    '<object><name>a</name><bndbox><xmin>8</xmin><ymin>8</ymin><xmax>24</xmax><ymax>24</ymax></bndbox></object>'
)
LABELS = {
    'VOC': ('xml', f'<annotation>{VOC_OBJECT * BOXES}</annotation>'),
    'YOLO': ('txt', '0 0.5 0.5 0.5 0.5\n' * BOXES),
}


@click.command(help=__doc__)
@click.argument('counts', nargs=-1, required=True, type=int)
def folders(counts: tuple[int, ...]) -> None:
    for layout in ('COCO', *LABELS):
        for count in counts:
            with (
                tempfile.TemporaryDirectory() as root,
                ProcessPoolExecutor(1, multiprocessing.get_context('fork')) as pool,
            ):
                pool.submit(int).result()  # so that the child starts before the labels take memory
                _write(Path(root), layout, count)
                click.echo(f'| {layout} | {count:,} | {pool.submit(_measure, root).result()} |')


def _write(root: Path, layout: str, count: int) -> None:
    image = cv2.imencode('.jpg', np.zeros((32, 32, 3), np.uint8))[1].tobytes()
    for number in range(count):
        (root / f'{number}.jpg').write_bytes(image)
        if layout in LABELS:
            (root / f'{number}.{LABELS[layout][0]}').write_text(LABELS[layout][1])
    if layout == 'COCO':
        images = [dict(id=number, file_name=f'{number}.jpg', width=32, height=32) for number in range(count)]
        objects = [
            dict(image_id=number // BOXES, category_id=1, bbox=[8, 8, 16, 16]) for number in range(BOXES * count)
        ]
        content = dict(images=images, annotations=objects, categories=[dict(id=1, name='a')])
        (root / 'labels.json').write_text(json.dumps(content))


def _measure(root: str) -> str:
    """Seconds to find the labels, to build the data sets and to check the images; and the peak's growth in MB."""
    before, times = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, [time.perf_counter()]
    DataFolder.read(Path(root)).require_trainable()
    times.append(time.perf_counter())
    data = dict(type='CocoByNameDataset', data_root=root, data_prefix=dict(img=''))
    datasets = [DATASETS.build(dict(data, split=split)) for split in ('train', 'val')]
    times.append(time.perf_counter())
    if faults := preflight({}, datasets).faults:
        raise ValueError(faults[0])
    megabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    return ' | '.join([*(f'{seconds:.1f}' for seconds in np.diff([*times, time.perf_counter()])), f'{megabytes:,.0f}'])
