from collections.abc import Iterator
from functools import partial

from mmdet.models.losses import FocalLoss
from mmdet.models.task_modules import SimOTAAssigner

from afplugins.models import LeanFocalLoss, LeanSimOTAAssigner, OTAAssigner
from benchmarks.timing import DEVICE, Row, best_times
from tests.helpers import dense_scene
from tests.oracles import ota


def rows() -> Iterator[Row]:
    for objects, classes, side in ((7, 80, 992), (50, 80, 992), (1, 1, 992), (13, 3, 384)):
        pred, gt = (instances.to(DEVICE) for instances in dense_scene(objects, classes, side))
        scene = f'{len(pred):,} locations, {objects} objects, {classes} classes'
        fields = pred.scores, pred.bboxes, pred.priors[:, :2], pred.priors[:, 2], gt.bboxes, gt.labels
        jobs = partial(ota.assign, *fields), partial(OTAAssigner().assign, pred, gt)
        yield Row(f'`OTAAssigner`, {scene}', "the authors' rule, literally", *best_times(*jobs, rounds=2))
        pred.scores = pred.scores.sigmoid()
        times = best_times(*(partial(kind().assign, pred, gt) for kind in (SimOTAAssigner, LeanSimOTAAssigner)))
        yield Row(f'`LeanSimOTAAssigner`, {scene}', '`SimOTAAssigner`', *times)

    logits = dense_scene(1, 720, 992)[0].scores.view(-1, 80).to(DEVICE).requires_grad_()
    labels = logits.argmax(dim=1).where(logits.amax(dim=1) > 1, 80)
    losses = [partial(lambda loss: loss(logits, labels).backward(), kind()) for kind in (FocalLoss, LeanFocalLoss)]
    yield Row(f'`LeanFocalLoss` and backward, {len(logits):,}×80', '`FocalLoss`', *best_times(*losses, rounds=2))
