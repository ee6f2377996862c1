"""Pictures of a detector's scores, level by level."""

import numpy as np
import torch
from mmdet.models import CenterNetHead, CornerHead

from afplugins import ops
from afplugins.deploy.heatmap_sheet import draw_heatmap_sheet
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.models import CornerNetSaccade, SelectorMixin
from afplugins.models.task_modules.grid import by_level


@torch.no_grad()
def draw_score_maps(detector: TorchDetector, image: np.ndarray) -> np.ndarray:
    model, data = detector.model, detector.pack([image])
    if isinstance(model, CornerNetSaccade):  # it never sees the image at full size
        data = dict(inputs=model.glances(data['inputs'][0].to(next(model.parameters()).device)))
    outputs = model(model.data_preprocessor(data)['inputs'], mode='tensor')
    head = model.bbox_head
    if hasattr(head, 'maps_to_show'):
        return draw_heatmap_sheet(head.maps_to_show(*outputs))
    if isinstance(head, CenterNetHead):
        return draw_heatmap_sheet([dict(center=outputs[0][-1][0])])
    if isinstance(head, CornerHead):
        return draw_heatmap_sheet(
            [dict(top_left=outputs[0][-1][0].sigmoid(), bottom_right=outputs[1][-1][0].sigmoid())]
        )

    if isinstance(head, SelectorMixin):
        base = head.unpack(outputs[:-1])
        scores = ops.best_scores(base.class_logits, base.factor_logits)
        selected = [level * logits.sigmoid() for level, logits in zip(scores, outputs[-1])]
        return draw_heatmap_sheet(by_level(base=scores, selected=selected))
    # A third output with one channel is a centerness or an objectness.
    factors = outputs[2] if len(outputs) > 2 and outputs[2][0].size(1) == 1 else None
    return draw_heatmap_sheet(by_level(score=ops.best_scores(outputs[0], factors)))
