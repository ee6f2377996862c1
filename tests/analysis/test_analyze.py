import json

import mmcv
import pytest
import torch
from mmdet.evaluation import bbox_overlaps
from mmdet.registry import METRICS

from afplugins import ops
from afplugins.analysis.both_ways import detect_both_ways
from afplugins.evaluation.scoring import headline
from tests.helpers import as_rows, assert_same_rows, batch, invoke, objects, random_boxes, small_model


def test_a_worked_example():
    first, second, third = [0.0, 0, 10, 10], [20.0, 0, 30, 10], [40.0, 0, 50, 10]
    rows = [(second, 0.3, 0), (first, 0.9, 0), (first, 0.6, 0), (first, 0.8, 1), (first, 0.1, 0)]
    found = dict(zip(('bboxes', 'scores', 'labels'), map(torch.tensor, zip(*rows))))
    nothing = {name: column[:0] for name, column in found.items()}
    metric = METRICS.build(dict(type='DuplicateMetric'))
    images = [(found, [first, second, third]), (nothing, [first]), (found, [])]
    metric.process({}, [dict(pred_instances=pred, gt_instances=objects(gt).to_dict()) for pred, gt in images])
    # Of the best three, 0.6 is a duplicate. The gaps are 0.9 - 0.6, and 0.3 with no rival.
    assert metric.evaluate(3) == pytest.approx({'duplicates/duplicate_rate': 1 / 4, 'duplicates/score_gap': 0.3})


@pytest.mark.parametrize('seed', range(5))
def test_redundancy_equals_the_definition(seed):
    torch.manual_seed(seed)
    boxes, gt_boxes, scores = random_boxes(300), random_boxes(9), torch.rand(300).sort(descending=True).values
    labels, gt_labels = torch.randint(2, (300,)), torch.randint(2, (9,))
    on, flags = [[] for _ in gt_boxes], []
    for overlaps, score, label in zip(bbox_overlaps(boxes.numpy(), gt_boxes.numpy()), scores.tolist(), labels):
        overlap, gt = max((overlap * bool(label == gt_labels[gt]), gt) for gt, overlap in enumerate(overlaps))
        flags.append(bool(overlap >= 0.4 and on[gt]))
        on[gt] += [score] * bool(overlap >= 0.4)
    result = ops.redundancy(boxes, scores, labels, gt_boxes, gt_labels, 0.4)
    assert result.is_duplicate.tolist() == flags != [False] * 300
    assert result.gaps.tolist() == pytest.approx([own[0] - [*own, 0][1] for own in on if own], abs=1e-6)


@pytest.mark.parametrize(
    ('name', 'changes', 'variant'),
    [
        ('atss', {'model.test_cfg.score_thr': 0}, 'with NMS'),
        ('retrofit/gfl_r18_fpn_small.py', {'model.test_cfg.score_thr': 0}, 'with NMS'),
        ('squeeze', {'model.bbox_head.prior_logit': 0}, 'with NMS'),
        ('pss-atss', {}, 'without NMS'),
        ('pss-atss', {'model.test_cfg.with_nms': True}, 'with NMS'),
    ],
)
def test_one_of_the_two_results_is_the_models_own(name, changes, variant):
    model, data = small_model(name, **changes).eval(), batch([objects([])])
    with torch.no_grad():
        results, own = detect_both_ways(model, data), model.test_step(data)[0].pred_instances
    assert_same_rows(as_rows(results[variant]), as_rows(own))
    assert not torch.equal(*(found.scores for found in results.values()))


@pytest.mark.parametrize(
    ('name', 'tiles'),
    [
        ('fcos', 5),
        ('pss-fcos', 5),
        ('pss-fast', 5),
        ('onenet-retina', 5),
        ('extremenet', 5),
        ('saccade', 3),
        ('centernet', 1),
        ('cornernet', 2),
    ],
)
def test_analyze_writes_the_summary_and_the_pictures(name, tiles, trained, tmp_path):
    assert 'duplicate rate' in invoke('analyze', *trained(name), '-o', tmp_path, '--worst', 2).output
    summary = json.loads((tmp_path / 'summary.json').read_text())
    assert summary['worst'][0]['duplicates'] >= summary['worst'][1]['duplicates']
    assert mmcv.imread(tmp_path / 'worst_1.jpg').shape == (96, 128, 3)
    assert mmcv.imread(tmp_path / 'worst_2_scores.png').shape[1] == tiles * 324
    assert mmcv.imread(tmp_path / 'score_gap.png').std() > 0


def test_the_headline_is_the_mean_and_not_a_class():
    assert headline({'coco/cat_precision': 0.1, 'coco/bbox_mAP': 0.5, 'coco/bbox_mAP_50': 0.9}) == 50
