import json

import pytest
import torch
from mmdet.registry import DATASETS, METRICS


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
    file = tmp_path / 'data.json'
    file.write_text(json.dumps(content, ensure_ascii=False), encoding=encoding)
    cfg = dict(type='CocoByNameDataset', ann_file=str(file), data_prefix=dict(img=''), metainfo=dict(classes=classes))
    return DATASETS.build(cfg)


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
    assert first['img_path'] == 'sub/1.jpg'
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
