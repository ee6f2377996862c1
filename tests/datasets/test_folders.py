"""Labelled folders as tools export them and as people then move, rename and edit them."""

import itertools
import json
import shutil

import pytest
import torch
from mmdet.registry import DATASETS
from mmengine import Config
from mmengine.evaluator import Evaluator
from PIL import Image

from afplugins.datasets.folder import DataFolder
from tests.helpers import invoke

CLASSES = ('cat', 'nö "dog"')
BOXES = [[10, 20, 40, 30], [100, 10, 50, 80]]  # one of each class, on a 200×100 image
NAMES = {'train': ['a', 'b.v2', 'c'], 'val': ['d', 'e']}


def put(path, text=None, encoding='utf-8'):
    path.parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        Image.new('RGB', (200, 100)).save(path, 'JPEG', comment=path.name)  # so that no two are copies
    else:
        path.write_bytes(text.encode(encoding))


def coco(file_names):
    return json.dumps(
        dict(
            images=[dict(id=id_, file_name=name) for id_, name in enumerate(file_names)],
            categories=[dict(id=id_, name=name) for id_, name in enumerate(CLASSES)],
            annotations=[
                dict(image_id=id_, category_id=label, bbox=box)
                for id_ in range(len(file_names))
                for label, box in enumerate(BOXES)
            ],
        )
    )


def voc(file_name, size='<size><width>200</width><height>100</height></size>'):
    objects = ''.join(
        f'<object><name> {name}\n</name><part><name>paw</name></part><bndbox><xmin>{x}.0</xmin><ymin>{y}</ymin>'
        f'<xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>'
        for name, (x, y, w, h) in zip(CLASSES, BOXES)
    )
    return f'<annotation><filename>{file_name}</filename>{size}{objects}</annotation>'


YOLO = '0 0.15 0.35 0.2 0.3\r\n\r\n1.0\t0.5 0.1 0.75 0.1 0.75 0.9'  # a box and a polygon


def coco_download(root, split, names):
    for prefix in ('instances', 'person_keypoints'):
        put(root / 'annotations' / f'{prefix}_{split}2017.json', coco([f'{name}.jpg' for name in names]))
    for name in names:
        put(root / f'{split}2017' / f'{name}.jpg')


def roboflow_coco(root, split, names):
    folder = root / split.replace('val', 'valid')
    put(folder / '_annotations.coco.json', coco([f'{number}.jpg' for number, _ in enumerate(names)]), 'utf-8-sig')
    for number, _ in enumerate(names):  # the same names in both splits
        put(folder / f'{number}.jpg')


def coco_from_windows(root, split, names):
    put(root / f'{split}.JSON', coco([f'C:\\Users\\me\\{name}.jpg' for name in names]), 'utf-16')
    put(root / 'notes.json', '{"about": "no labels"}')
    for name in names:
        put(root / 'photos' / f'{name}.JPG')
        put(root / '__MACOSX' / 'photos' / f'._{name}.JPG', '')


def voc_devkit(root, split, names):
    put(root / 'VOC2007/ImageSets/Main' / f'{split}.txt', '\n'.join(names))
    put(root / 'VOC2007/ImageSets/Main/trainval.txt', 'a\nb.v2\nc\nd\ne')
    put(root / 'VOC2007/ImageSets/Main/cat_val.txt', 'a 1')
    for name in names:
        put(root / 'VOC2007/Annotations' / f'{name}.xml', voc(f'{name}.jpg'))
        put(root / 'VOC2007/JPEGImages' / f'{name}.jpg')


def labelimg_renamed(root, split, names):
    for name in names:
        put(root / split / f'{name}.xml', voc('a.jpg', size='<size><width>0</width></size>'), 'utf-8-sig')
        put(root / split / f'{name}.jpeg')


def ultralytics(root, split, names):
    put(root / 'my.yaml', """train: images/first\nval: ../x/images/second\nnames:\n  0: cat\n  1: 'nö "dog"'""")
    folder = dict(train='first', val='second')[split]
    for name in names:
        put(root / 'labels' / folder / f'{name}.txt', YOLO, 'utf-8-sig')
        put(root / 'images' / folder / f'{name}.jpg')


def darknet(root, split, names):
    put(root / 'obj.names', '\r\n'.join(CLASSES) + '\r\n')
    put(root / f'{split}.txt', '\n'.join(f'data\\obj_train_data\\{name}.jpg' for name in names))
    for name in names:
        put(root / 'obj_train_data' / f'{name}.txt', YOLO)
        put(root / 'obj_train_data' / f'{name}.jpg')


def written(root, layout):
    for split, names in NAMES.items():
        layout(root, split, names)
    return root


def score_ground_truth(config):
    cfg = Config.fromfile(config)
    dataset, evaluator = DATASETS.build(cfg.val_dataloader.dataset), Evaluator(cfg.val_evaluator)
    evaluator.dataset_meta = dataset.metainfo
    for sample in (item['data_samples'] for item in dataset):
        found = sample.gt_instances.clone()
        found.bboxes, found.scores = found.bboxes.tensor, torch.ones(len(found))
        sample.pred_instances = found
        evaluator.process([sample])
    return evaluator.evaluate(len(dataset))['coco/bbox_mAP']


@pytest.mark.parametrize(
    'layout', [coco_download, roboflow_coco, coco_from_windows, voc_devkit, labelimg_renamed, ultralytics, darknet]
)
def test_every_layout_gives_the_same_data_and_stays_untouched(layout, tmp_path):
    root = written(tmp_path / 'my test data', layout)
    before = {file: file.stat().st_mtime_ns for file in root.rglob('*')}
    assert (
        'train: 3 images, 6 objects\nval: 2 images, 4 objects\n'
        in invoke('new', 'fcos', root, '-o', tmp_path / 'my.py').output
    )
    assert len((tmp_path / 'my.py').read_text('utf-8').splitlines()) <= 20
    cfg, paths = Config.fromfile(tmp_path / 'my.py'), set()
    assert cfg.metainfo.classes == CLASSES
    for dataset in (DATASETS.build(loader.dataset) for loader in (cfg.train_dataloader, cfg.val_dataloader)):
        for info in map(dataset.get_data_info, range(len(dataset))):
            paths.add(info['img_path'])
            assert (info['width'], info['height']) == (200, 100)
            rows = [[*entry['bbox'], entry['bbox_label']] for entry in info['instances']]
            assert rows == [pytest.approx([10, 20, 50, 50, 0]), pytest.approx([100, 10, 150, 90, 1])]
    assert len(paths) == 5
    assert score_ground_truth(tmp_path / 'my.py') == 1
    assert {file: file.stat().st_mtime_ns for file in root.rglob('*')} == before


def test_a_drawn_split_keeps_images_on_their_side_as_more_arrive(tmp_path):
    def val_after_adding(numbers):
        for name in (f'{number}_jpg.rf.{copy}' for number in numbers for copy in 'ab'):
            put(tmp_path / f'{name}.txt', YOLO)
            put(tmp_path / f'{name}.jpg')
        folder = DataFolder.read(tmp_path)
        assert (folder.val_is_drawn, folder.classes) == (True, ('0', '1'))
        train, val = ({int(p.path.name.split('_')[0]) for p in folder.splits[split]} for split in ('train', 'val'))
        assert train.isdisjoint(val)
        return val

    first, second = val_after_adding(range(50)), val_after_adding(range(50, 100))
    assert first == {number for number in second if number < 50}
    assert 12 <= len(second) <= 28


def test_a_drawn_split_parts_no_copies_or_clips_and_takes_no_class_whole(tmp_path):
    for number in range(30):
        put(tmp_path / f'photos/p{number}.jpg')
        shutil.copy(tmp_path / f'photos/p{number}.jpg', tmp_path / f'photos/p{number} (1).jpg')
    for clip, length in dict(long=30, short=3).items():
        for frame in range(length):
            put(tmp_path / f'{clip}/{frame}.jpg')
    for image in tmp_path.rglob('*.jpg'):
        put(image.with_suffix('.txt'), YOLO)

    def families():
        return [
            {p.path.stem.split()[0] if p.path.parent.name == 'photos' else p.path.parent.name for p in part}
            for part in DataFolder.read(tmp_path).splits.values()
        ]

    train, val = families()
    assert train.isdisjoint(val)
    rare = max(name for name in val if name.startswith('p'))
    put(tmp_path / f'photos/{rare}.txt', '2 0.5 0.5 0.1 0.1')
    assert families() == [train | {rare}, val - {rare}]


def test_scoring_refuses_the_labels_of_another_split(tmp_path):
    invoke('new', 'fcos', written(tmp_path / 'data', roboflow_coco), '-o', config := tmp_path / 'my.py')
    config.write_text(config.read_text('utf-8') + "val_evaluator['split'] = 'train'", 'utf-8')
    with pytest.raises(ValueError, match=r'are not for .*valid.0\.jpg'):
        score_ground_truth(config)


def test_a_paper_config_trains_on_background_images_too(tmp_path):
    put(written(tmp_path / 'data', ultralytics) / 'images/first/empty.jpg')
    invoke('new', 'fcos', tmp_path / 'data', '-o', tmp_path / 'my.py', '--size', 'paper')
    assert len(DATASETS.build(Config.fromfile(tmp_path / 'my.py').train_dataloader.dataset)) == 4


def test_a_yolo_image_without_labels_is_background_and_a_class_named_no_is_text(tmp_path):
    written(tmp_path, ultralytics)
    put(tmp_path / 'images/first/empty.jpg')
    put(tmp_path / 'my.yaml', 'train: images/first\nval: images/second\nnames: [no, 007]')
    folder = DataFolder.read(tmp_path)
    assert (len(folder.splits['train']), len(folder.objects('train')), folder.classes) == (4, 6, ('no', '007'))


def test_a_difficult_voc_object_is_ignored(tmp_path):
    written(tmp_path, voc_devkit)
    put(tmp_path / 'VOC2007/Annotations/d.xml', voc('d.jpg').replace('<part>', '<difficult>1</difficult><part>', 1))
    assert [entry['iscrowd'] for entry in DataFolder.read(tmp_path).objects('val')] == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ('layout', 'file', 'text', 'message'),
    [
        (ultralytics, 'labels/first/a.txt', '2 0.5 0.5 0.1 0.1', 'a.txt, line 1, is not a YOLO label: 2 is not one'),
        (
            ultralytics,
            'labels/first/a.txt',
            '\n0 50 50 10 10',
            'line 2, is not a YOLO label: its coordinates look like',
        ),
        (ultralytics, 'labels/first/a.txt', '0 0,5 0,5 0,1 0,1', "'0,5'"),
        (ultralytics, 'labels/first/a.txt', '0 .5 .5 .1 .1 .4 .4 2 .6 .6 2', 'needs kpt_shape'),
        (darknet, 'obj_train_data/gone.txt', YOLO, 'gone.jpg'),
        (ultralytics, 'other.yaml', 'names: [x, y]', 'name different classes'),
        (ultralytics, 'images/first/a.png', None, None),
        (voc_devkit, 'VOC2007/Annotations/a.xml', '<annotation>', 'a.xml is not a valid Pascal VOC file'),
        (coco_download, 'annotations/instances_val2017.json', coco(['d.jpg'])[:-9], 'val2017.json is not a valid COCO'),
        (coco_download, 'annotations/train_copy.json', coco(['a.jpg']), 'labelled twice'),
        (roboflow_coco, 'valid/_annotations.coco.json', coco(['2.jpg']), 'such as 2.jpg'),  # only train has one
    ],
)
def test_what_is_ambiguous_or_damaged_is_named(layout, file, text, message, tmp_path):
    put(written(tmp_path / 'data', layout) / file, text)
    result = invoke('new', 'fcos', tmp_path / 'data', '-o', tmp_path / 'my.py')
    assert (result.exit_code, (tmp_path / 'my.py').exists()) == (1, False)
    assert (message or 'may label') in result.output


@pytest.mark.parametrize(
    ('layout', 'extras'),
    [
        (coco_download, {'annotations/all.json': coco(['a.jpg', 'd.jpg'])}),
        (ultralytics, {'raw/d.jpg': None, 'raw/d.txt': YOLO, 'runs/detect/val/labels/d.txt': YOLO}),
        (voc_devkit, {'VOC2007/AnnotationsVisualization/a.jpg': None, 'VOC2007/Annotations/z.xml': voc('z.jpg')}),
    ],
)
def test_originals_previews_and_results_beside_the_splits_stay_out(layout, extras, tmp_path):
    for name, text in extras.items():
        put(written(tmp_path, layout) / name, text)
    folder = DataFolder.read(tmp_path)
    assert {split: [picture.path.stem for picture in part] for split, part in folder.splits.items()} == NAMES
    assert 'outside the splits' in folder.describe()


def test_lists_that_data_yaml_names_set_the_splits(tmp_path):
    written(tmp_path, darknet)
    for split, name in dict(train='first', val='second').items():
        (tmp_path / f'{split}.txt').rename(tmp_path / f'{name}.txt')
    put(tmp_path / 'data.yaml', 'train: ./first.txt\nval: x/second.txt\nnames: [a, b]')
    assert [picture.path.stem for picture in DataFolder.read(tmp_path).splits['val']] == NAMES['val']


def test_clips_with_equal_frame_names_stay_whole_and_a_stray_label_is_left_out(tmp_path):
    for clip, frame in itertools.product(range(12), range(2)):
        put(tmp_path / f'clip{clip}/labels/{frame}.txt', YOLO)
        put(tmp_path / f'clip{clip}/images/{frame}.jpg')
    put(tmp_path / 'clip0/labels/deleted.txt', YOLO)
    folder = DataFolder.read(tmp_path)
    train, val = ([picture.path.parents[1] for picture in part] for part in folder.splits.values())
    assert (len(train + val), set(train) & set(val)) == (24, set())
    assert all(p.path.parents[1] == p.source.parents[1] for part in folder.splits.values() for p in part)
    assert 'deleted.txt, which has no image' in folder.describe()


def test_a_folder_of_crowds_alone_is_refused(tmp_path):
    file = written(tmp_path / 'data', coco_download) / 'annotations/instances_train2017.json'
    file.write_text(file.read_text().replace('"bbox"', '"iscrowd": 1, "bbox"'))
    result = invoke('new', 'fcos', tmp_path / 'data', '-o', tmp_path / 'my.py')
    assert (result.exit_code, '6 objects are marked as crowds' in result.output) == (1, True)


def test_a_folder_without_labels_says_so(tmp_path):
    put(tmp_path / 'a.jpg')
    assert 'Found no COCO JSON' in invoke('new', 'fcos', tmp_path, '-o', tmp_path / 'my.py').output


@pytest.mark.parametrize(
    ('name', 'images', 'objects'),
    [
        ('cvat-coco', 100, 273),
        ('converted-coco', 100, 273),
        ('cvat-yolo', 5, 11),
        ('labelstudio-coco', 11, 11),
        ('roboflow-coco', 29, 376),
        ('roboflow-yolo', 6, 21),
        ('labelme-coco', 3, 12),
        ('via-coco', 58, 745),
        ('fiftyone-coco', 70, 152),
        ('voc-xml', 3, 46),
    ],
)
def test_real_exports(name, images, objects, shared, tmp_path):
    root = shutil.copytree(shared / 'data' / 'exports' / name, tmp_path / name, copy_function=shutil.copyfile)
    assert f': {images} images, {objects} objects\n' in invoke('new', 'fcos', root, '-o', tmp_path / 'a.py').output
    folder = DataFolder.read(root)
    made = []
    assert not {'pieces', '_background_'} & set(folder.classes)
    for picture in (picture for split in folder.splits.values() for picture in split if not picture.path.exists()):
        picture.path.parent.mkdir(parents=True, exist_ok=True)  # most samples come without their images
        Image.new('L', picture.size if all(picture.size) else (500, 375), len(made)).save(picture.path)
        made.append(picture)
    assert invoke('new', 'fcos', root, '-o', tmp_path / 'my.py').exit_code == 0
    assert score_ground_truth(tmp_path / 'my.py') == 1
