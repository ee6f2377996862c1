from pathlib import Path
from typing import Any

import mmcv
import numpy as np
import torch
from mmdet.structures.bbox import get_box_tensor

from afplugins.deploy.drawing import draw_detections


def draw_samples(dataset: Any, folder: Path, count: int = 8) -> None:
    """Draw items from all over a training set, after augmentation, with their ground truth."""
    for number, index in enumerate(np.unique(np.linspace(0, len(dataset) - 1, count, dtype=int)), start=1):
        item = dataset[int(index)]
        truth = item['data_samples'].gt_instances.clone()
        truth.bboxes, truth.scores = get_box_tensor(truth.bboxes), torch.ones(len(truth))
        image = item['inputs'].permute(1, 2, 0).clamp(0, 255).byte().numpy()
        mmcv.imwrite(draw_detections(image, truth, dataset.metainfo['classes']), str(folder / f'sample_{number}.jpg'))
