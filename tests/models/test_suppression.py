import pytest
import torch
from mmcv.ops import batched_nms
from mmengine.structures import InstanceData

from afplugins.models.task_modules.suppression import suppress
from afplugins.models.task_modules.views import DEFAULTS
from tests.helpers import as_rows, random_boxes

HARD = dict(type='nms', iou_threshold=0.4)


@pytest.mark.parametrize('limit', [-1, 7])
@pytest.mark.parametrize('classes', [1, 30])
@pytest.mark.parametrize('nms', [HARD, dict(HARD, class_agnostic=True), DEFAULTS['nms'], None], ids=str)
def test_groups_of_classes_give_what_one_call_gives(nms, classes, limit):
    found = InstanceData(
        bboxes=random_boxes(2100), scores=torch.randperm(2100) / 2100, labels=torch.randint(classes, (2100,))
    )
    rows, kept = batched_nms(found.bboxes, found.scores, found.labels, nms)
    expected = torch.cat([rows, found.labels[kept, None]], dim=1)
    torch.testing.assert_close(as_rows(suppress(found, nms, limit)), expected[:limit] if limit > 0 else expected)
