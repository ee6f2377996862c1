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
