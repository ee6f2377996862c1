"""Pictures of a detector's scores, level by level."""

import numpy as np
import torch
from mmdet.models import CenterNetHead, CornerHead

from afplugins import ops
from afplugins.deploy.heatmap_sheet import draw_heatmap_sheet
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.models import CornerNetSaccade, JointFSAFHead, SelectorMixin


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

    # A third output with one channel is a centerness or an objectness.
    stock = outputs[:-1] if isinstance(head, SelectorMixin) else outputs
    scores = ops.best_scores(stock[0], stock[2] if len(stock) > 2 and stock[2][0].size(1) == 1 else None)
    rows = dict(score=scores)
    if isinstance(head, JointFSAFHead):
        rows = dict(anchors=ops.best_scores(outputs[0], None), free=ops.best_scores(outputs[2], None))
    if isinstance(head, SelectorMixin):
        rows = dict(base=scores, selected=[level * logits.sigmoid() for level, logits in zip(scores, outputs[-1])])
    return draw_heatmap_sheet(
        [{f'{name}, level {index}': level[0] for index, level in enumerate(levels)} for name, levels in rows.items()]
    )
