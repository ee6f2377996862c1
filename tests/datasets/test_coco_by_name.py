import json

import pytest
import torch
from mmdet.registry import DATASETS, METRICS
from PIL import Image


def clean():
    boxes = [(1, 1, [10, 10, 20, 20]), (1, 2, [40, 40, 30, 10]), (2, 2, [5, 5, 50, 50])]
    return dict(
        images=[dict(id=id_, file_name=f'sub/{id_}.jpg', width=100, height=100) for id_ in (1, 2)],
        categories=[dict(id=1, name='cat'), dict(id=2, name='dög "x"')],
        annotations=[
            dict(id=id_, image_id=image, category_id=category, bbox=box, area=box[2] * box[3], iscrowd=0)
            for id_, (image, category, box) in enumerate(boxes, start=1)
        ],
    )


def changed(section, change):
    content = clean()
    content[section] = [change(entry) for entry in content[section]]
    return content


def load(tmp_path, content, classes=('dög "x"', 'cat'), encoding='utf-8'):
    (tmp_path / 'sub').mkdir()
    for id_ in (1, 2):
        Image.new('RGB', (100, 100)).save(tmp_path / 'sub' / f'{id_}.jpg')
    file = tmp_path / 'data.json'
    file.write_text(json.dumps(content, ensure_ascii=False), encoding=encoding)
    cfg = dict(type='CocoByNameDataset', ann_file=str(file), data_prefix=dict(img=str(tmp_path)))
    return DATASETS.build(dict(cfg, metainfo=classes and dict(classes=classes)))


def score(dataset, spoil=None):
    """Feed the ground truth back as predictions, without the label `spoil`."""
    metric = METRICS.build(dict(type='CocoByNameMetric', ann_file=dataset.ann_file, classwise=True))
    metric.dataset_meta = dataset.metainfo
    for info in map(dataset.get_data_info, range(len(dataset))):
        found = [instance for instance in info['instances'] if instance['bbox_label'] != spoil]
        pred = dict(
            bboxes=torch.tensor([instance['bbox'] for instance in found]).view(-1, 4),
            labels=torch.tensor([instance['bbox_label'] for instance in found], dtype=torch.long),
            scores=torch.ones(len(found)),
        )
        metric.process({}, [dict(img_id=info['img_id'], ori_shape=(100, 100), pred_instances=pred)])
    return metric.evaluate(len(dataset))


def with_image_ids(rename, listed=True):
    content = changed('annotations', lambda entry: dict(entry, image_id=rename(entry['image_id'])))
    return dict(
        content, images=[dict(image, id=rename(image['id']) if listed else None) for image in content['images']]
    )


def with_boxes(*boxes):
    return dict(clean(), annotations=clean()['annotations'] + [dict(image_id=1, category_id=1, bbox=b) for b in boxes])


def backwards(entry):
    x, y, width, height = entry['bbox']
    return dict(entry, bbox=[x + width, y + height, -width, -height])


def outline_alone(entry):
    x, y, width, height = entry['bbox']
    return dict(entry, bbox=[], segmentation=[x, y, x + width, y, x, y + height])


VARIANTS = {
    'clean': (clean(), 'utf-8'),
    'byte-order mark': (clean(), 'utf-8-sig'),
    'utf-16': (clean(), 'utf-16'),
    'categories reversed': (dict(clean(), categories=clean()['categories'][::-1]), 'utf-8'),
    'categories repeated': (dict(clean(), categories=clean()['categories'] * 2), 'utf-8'),
    'ids from 0': (changed('annotations', lambda entry: dict(entry, id=entry['id'] - 1)), 'utf-8'),
    'ids as text': (
        changed('annotations', lambda entry: dict(entry, image_id=str(entry['image_id']))),
        'utf-8',
    ),
    'bare': (
        changed('annotations', lambda entry: {key: entry[key] for key in ('image_id', 'category_id', 'bbox')}),
        'utf-8',
    ),
    'no sizes': (changed('images', lambda entry: dict(id=entry['id'], file_name=entry['file_name'])), 'utf-8'),
    'image ids that are words': (with_image_ids(lambda id_: f'img-{id_}'), 'utf-8'),
    'huge image ids': (with_image_ids(lambda id_: 10**30 + id_), 'utf-8'),
    'image ids beyond a double': (with_image_ids(lambda id_: 10**17 + id_), 'utf-8'),
    'no image ids': (with_image_ids(lambda id_: f'sub/{id_}.jpg', listed=False), 'utf-8'),
    'ids as floats': (changed('annotations', lambda entry: dict(entry, category_id=entry['category_id'] / 1)), 'utf-8'),
    'boxes as text': (changed('annotations', lambda entry: dict(entry, bbox=list(map(str, entry['bbox'])))), 'utf-8'),
    'boxes dragged backwards': (changed('annotations', backwards), 'utf-8'),
    'polygons alone': (changed('annotations', outline_alone), 'utf-8'),
    'a placeholder of the same name': (
        dict(clean(), categories=[dict(id=0, name='cat'), *clean()['categories']]),
        'utf-8',
    ),
    'empty and outside boxes': (with_boxes([5, 5, 0, 0], [200, 5, 10, 10], [float('nan')] * 4), 'utf-8'),
    'backslashes': (
        changed('images', lambda entry: dict(entry, file_name=f'sub\\{entry["id"]}.jpg')),
        'utf-8',
    ),
}


@pytest.mark.parametrize('variant', VARIANTS)
def test_labels_follow_the_configs_names_and_ground_truth_scores_one(tmp_path, variant):
    content, encoding = VARIANTS[variant]
    dataset = load(tmp_path, content, encoding=encoding)
    first = dataset.get_data_info(0)
    assert first['img_path'] == str(tmp_path / 'sub/1.jpg')
    assert first['img_id'] < 2**53  # the evaluator holds ids as doubles
    assert [instance['bbox'] for instance in first['instances']] == [[10, 10, 30, 30], [40, 40, 70, 50]]
    assert [instance['bbox_label'] for instance in first['instances']] == [1, 0]
    assert score(dataset)['coco/bbox_mAP'] == 1


def test_the_per_class_table_has_the_right_names(tmp_path):
    result = score(load(tmp_path, clean()), spoil=1)
    assert (result['coco/cat_precision'], result['coco/dög "x"_precision']) == (0, 1)


@pytest.mark.parametrize('category_id', [0, 7])
def test_one_category_of_any_id(tmp_path, category_id):
    content = changed('annotations', lambda entry: dict(entry, category_id=category_id))
    dataset = load(tmp_path, dict(content, categories=[dict(id=category_id, name='cat')]), classes=['cat'])
    assert dataset.get_cat_ids(0) == [0, 0]
    assert score(dataset)['coco/bbox_mAP'] == 1


@pytest.mark.parametrize(
    ('content', 'classes', 'message'),
    [
        (clean(), ['Cat'], r"no category 'Cat'.*'cat'"),
        ([1, 2], ['cat'], 'not a valid COCO'),
        (dict(images=[]), ['cat'], "'categories' is missing"),
        (changed('annotations', lambda entry: dict(entry, image_id=9)), ['cat'], 'unlisted image_id 9'),
        (changed('categories', lambda entry: dict(entry, name='cat')), ['cat'], 'same name'),
        (changed('images', lambda entry: dict(entry, id=1)), ['cat'], 'share the id 1'),
    ],
)
def test_ambiguous_files_are_refused_with_the_cause(tmp_path, content, classes, message):
    with pytest.raises(ValueError, match=message):
        load(tmp_path, content, classes)


def test_without_classes_the_names_come_from_the_file_in_an_order_that_does_not_depend_on_it(tmp_path):
    dataset = load(tmp_path, dict(clean(), categories=clean()['categories'][::-1]), classes=None)
    assert dataset.metainfo['classes'] == ('cat', 'dög "x"')


def test_dropped_boxes_and_classes_are_named(tmp_path):
    assert load(tmp_path, with_boxes([5, 5, 0, 9]), classes=['cat']).dropped == [
        'sub/1.jpg: the box [5.0, 5.0, 0.0, 9.0] is under a pixel wide or high',
        """2 boxes of 'dög "x"', which is not among the classes""",
    ]


@pytest.mark.parametrize(('name', 'kind'), [('a.xml', 'Pascal VOC'), ('data.yaml', 'YOLO')])
def test_another_format_is_named(tmp_path, name, kind):
    (tmp_path / name).write_text('<a/>')
    with pytest.raises(ValueError, match=f'{kind}.*afplugins new'):
        DATASETS.build(dict(type='CocoByNameDataset', ann_file=str(tmp_path / name)))
