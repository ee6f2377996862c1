import pytest
import torch

from afplugins.models import Candidates, decode_candidates
from tests.helpers import meta, pyramid, tiny_head

BOX = [10, 10, 30, 30]


def decode(scores, factors=None, boxes=None, image=None, rescale=False, **cfg):
    logits = torch.tensor([scores]).logit()
    factors = torch.tensor([factors or [1.0] * len(scores)])
    boxes = torch.tensor([boxes or [BOX] * len(scores)]).float()
    return decode_candidates(Candidates(logits, factors, boxes), [image or meta(64, 64)], cfg, rescale)[0]


def test_cuts_apply_to_the_product_not_the_class_score():
    result = decode([[0.9], [0.8], [0.3]], [0.01, 0.02, 0.9], score_thr=0.05, nms_pre=1, max_per_img=2)
    assert result.scores.tolist() == pytest.approx([0.27])


@pytest.mark.parametrize('cfg', [{}, dict(nms_pre=-1), dict(nms_pre=-1, with_nms=True), dict(max_per_img=-1)])
def test_a_lone_detection_survives(cfg):
    assert decode([[0.7]], **cfg).bboxes.tolist() == [BOX]


@pytest.mark.parametrize(('multi_label', 'labels'), [(True, [1, 0]), (False, [1])])
def test_one_location_with_two_classes(multi_label, labels):
    assert decode([[0.4, 0.5]], multi_label=multi_label).labels.tolist() == labels


def test_inherited_nms_settings_run_only_on_request():
    inherited = dict(nms=dict(type='nms', iou_threshold=0.5), nms_pre=1000)
    assert len(decode([[0.9], [0.8]], **inherited)) == 2
    assert decode([[0.8], [0.9]], with_nms=True, **inherited).scores.tolist() == pytest.approx([0.9])


def test_boxes_are_clipped_then_rescaled_and_those_in_the_padding_go():
    image = meta(40, 60, scale_factor=(0.5, 0.25))
    result = decode([[0.9], [0.8]], boxes=[[-5, 10, 70, 50], [61, 0, 64, 9]], image=image, rescale=True)
    assert result.bboxes.tolist() == [[0, 40, 120, 160]]


@pytest.mark.parametrize('with_nms', [False, True])
def test_nothing_above_the_threshold(with_nms):
    assert decode([[0.01]], score_thr=0.5, with_nms=with_nms).bboxes.shape == (0, 4)


@pytest.mark.parametrize('training', [True, False])
def test_the_head_multiplies_three_scores_and_keeps_exact_points_in_bfloat16(training):
    head = tiny_head('PSSHead', num_classes=1, test_cfg=dict(max_per_img=1)).train(training)
    outputs = [
        [torch.full_like(level, value).bfloat16() for level in pyramid(1, 32, 1344, channels)]
        for channels, value in ((1, 0), (4, 0.25), (1, 0), (1, -9))
    ]
    outputs[3][0][0, 0, 1, 166] = 0
    (result,) = head.predict_by_feat(*outputs, batch_img_metas=[meta(32, 1344)])
    assert result.bboxes.tolist() == [[1330, 10, 1334, 14]]
    assert result.scores.tolist() == [0.125]
