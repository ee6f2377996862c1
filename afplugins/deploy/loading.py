from pathlib import Path

from mmdet.models import BaseDetector
from mmdet.registry import DATASETS, MODELS
from mmengine import Config
from mmengine.device import get_device
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import init_default_scope

from afplugins.engine.safe_loading import read_checkpoint
from afplugins.engine.weight_fit import SPARE


def load_detector(config: Path, checkpoint: Path, device: str | None = None) -> BaseDetector:
    """Like mmdet's ``init_detector``, but weights that do not fit are an error, not a warning."""
    cfg = Config.fromfile(config)
    init_default_scope(cfg.get('default_scope', 'mmdet'))
    model = revert_sync_batchnorm(MODELS.build(cfg.model))
    saved = read_checkpoint(checkpoint)
    weights = saved.get('state_dict', saved)
    for key in {key for key in weights if key.startswith(SPARE)} - model.state_dict().keys():
        del weights[key]
    try:
        model.load_state_dict(weights)
    except RuntimeError as error:
        raise ValueError(f'{checkpoint} does not fit the model in {config}: {str(error)[:600]}') from error

    # The names that the weights were trained with, if the file has them.
    model.dataset_meta = saved.get('meta', {}).get('dataset_meta')
    if not model.dataset_meta:
        dataset = DATASETS.build(dict(cfg.test_dataloader.dataset, lazy_init=True))
        if getattr(dataset, 'split', None) and not dataset.has_classes:  # then only its folder knows them
            dataset.full_init()
        model.dataset_meta = dataset.metainfo
    model.cfg = cfg
    return model.to(device or get_device()).eval()
