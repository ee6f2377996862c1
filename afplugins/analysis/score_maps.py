"""Pictures of a detector's scores, level by level."""

import numpy as np
import torch
from mmdet.models import CenterNetHead, CornerHead
from torch import Tensor

from afplugins.deploy.heatmap_sheet import draw_heatmap_sheet
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.models import CornerNetSaccade, SelectorMixin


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

    scores = [level[0].sigmoid() for level in outputs[0]]
    # A third output with one channel is a centerness or an objectness.
    stock = outputs[:-1] if isinstance(head, SelectorMixin) else outputs
    if len(stock) > 2 and stock[2][0].size(1) == 1:
        scores = _times(scores, stock[2])
    rows = dict(score=scores)
    if isinstance(head, SelectorMixin):
        rows = dict(base=scores, selected=_times(scores, outputs[-1]))
    return draw_heatmap_sheet(
        [{f'{name}, level {index}': level for index, level in enumerate(levels)} for name, levels in rows.items()]
    )


def _times(scores: list[Tensor], logits: list[Tensor]) -> list[Tensor]:
    return [level * factor[0].sigmoid() for level, factor in zip(scores, logits)]
