import json

import numpy as np
import pytest

from tests.helpers import metrics_of, noisy_results


def assert_equal_to_mmdets(file, count):
    results = noisy_results(file, count)
    options = dict(metric=['bbox', 'proposal'], classwise=True)
    ours, stock = (metrics_of(kind, file, *results, **options) for kind in ('CocoByNameMetric', 'CocoMetric'))
    assert ours == pytest.approx(stock, abs=0, nan_ok=True)
    assert 0 < ours['bbox_mAP'] < 1


@pytest.mark.parametrize('count', [5, 600])
def test_the_faster_evaluator_gives_mmdets_numbers(count, shapes):
    assert_equal_to_mmdets(shapes / 'annotations' / 'train.json', count)


def test_also_on_coco_with_its_crowds(shared):
    assert_equal_to_mmdets(shared / 'data' / 'coco-mini' / 'annotations' / 'val.json', 20)


def test_a_box_beyond_an_image_of_unstated_size_is_not_scored(tmp_path):
    boxes = [dict(image_id=1, category_id=1, bbox=[x, 0, 10, 10]) for x in (5, 70)]
    content = dict(images=[dict(id=1, file_name='a.jpg')], annotations=boxes, categories=[dict(id=1, name='a')])
    (file := tmp_path / 'a.json').write_text(json.dumps(content))
    found = dict(img_id=1, bboxes=np.array([[5.0, 0, 15, 10]]), scores=np.ones(1), labels=np.zeros(1, int))
    results = [(dict(img_id=1, width=64, height=48), found)]
    assert metrics_of('CocoByNameMetric', file, results, ('a',))['bbox_mAP'] == 1
