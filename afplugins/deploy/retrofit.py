"""Write the config that trains a selector on a frozen stock detector."""

import math
from pathlib import Path

from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.registry import DATASETS, MODELS
from mmdet.utils import get_test_pipeline_cfg
from mmengine import Config

from afplugins.datasets.wrappers import unwrap, with_inner
from afplugins.deploy.loading import load_detector
from afplugins.engine.preflight import require_same_classes
from afplugins.models import NmsFreeMixin, SelectorMixin

MAX_EPOCHS = 12  # the paper's two-step schedule
MIN_IMAGES_SEEN = 20_000  # by which a small data set may exceed it


def adapter_for(head: type) -> str:
    """The registered name of the class that is ``SelectorMixin`` plus exactly this head."""
    adapted = {
        stock: name
        for name, adapter in MODELS.module_dict.items()
        if isinstance(adapter, type) and issubclass(adapter, SelectorMixin)
        for stock in adapter.__bases__
        if issubclass(stock, BaseDenseHead) and not issubclass(stock, NmsFreeMixin)
    }
    if issubclass(head, NmsFreeMixin):
        raise ValueError(f'{head.__name__} needs no NMS already.')
    if head not in adapted:
        raise ValueError(
            f'{head.__name__} has no adapter; {", ".join(sorted(stock.__name__ for stock in adapted))} have. '
            f'For a dense head, register `class MyHead(afplugins.models.SelectorMixin, {head.__name__})` with the '
            "methods `predictors` and `decode_boxes`, in a module that the config's `custom_imports` names. "
            'docs/retrofit.md has an example.'
        )
    return adapted[head]


def retrofit_settings(config: Path, checkpoint: Path) -> dict:
    """What a config that inherits from ``config`` must set."""
    model = load_detector(config, checkpoint, 'cpu')
    cfg = model.cfg
    if Config._is_lazy_import(str(config)):
        raise ValueError(f"{config} is in mmengine's pure-Python style, which a text config cannot inherit.")
    adapter = adapter_for(type(getattr(model, 'bbox_head', model)))
    head = dict(
        type=adapter,
        selector=dict(type='PeakSelector'),
        center_radius=MODELS.get(adapter).POSITIVES_RADIUS,
        loss_pss=dict(alpha=0.1, loss_weight=2.0),
    )
    MODELS.build({**cfg.model, 'bbox_head': {**cfg.model.bbox_head, **head}})  # it may refuse the head's settings
    dataset = _as_at_test_time(cfg)
    built = DATASETS.build(dataset)
    require_same_classes(cfg.model, unwrap(built))
    epochs = _epochs(cfg, len(built))
    imports = cfg.get('custom_imports', {}).get('imports', [])
    return dict(
        custom_imports=dict(
            imports=list(dict.fromkeys(['afplugins', *([imports] if isinstance(imports, str) else imports)]))
        ),
        runner_type='SafeRunner',
        load_from=str(checkpoint.resolve()),
        resume=False,
        work_dir=None,  # never the base's, whose checkpoints it would overwrite
        model=dict(
            data_preprocessor=dict(batch_augments=None),
            backbone=dict(init_cfg=None),
            bbox_head=head,
            test_cfg=dict(
                _delete_=True, max_per_img=cfg.model.test_cfg.get('max_per_img', 100), nms=cfg.model.test_cfg.get('nms')
            ),
        ),
        custom_hooks=[dict(type='StopGradHook', regime='two_step')],
        train_dataloader=dict(sampler=dict(_delete_=True, type='DefaultSampler'), dataset=dict(dataset, _delete_=True)),
        train_cfg=dict(_delete_=True, type='EpochBasedTrainLoop', max_epochs=epochs, val_interval=epochs),
        optim_wrapper=dict(
            _delete_=True, type='MixedPrecisionOptimWrapper', optimizer=dict(type='AdamW', lr=2e-3, weight_decay=0.05)
        ),
        param_scheduler=[
            dict(type='LinearLR', start_factor=0.05, by_epoch=False, end=50),
            dict(type='CosineAnnealingLR', eta_min_ratio=0.01, by_epoch=False),
        ],
        default_hooks=dict(checkpoint=dict(_delete_=True, type='CheckpointHook', max_keep_ckpts=2)),
        auto_scale_lr=dict(enable=False),
        log_processor=dict(by_epoch=True),
    )


def _as_at_test_time(cfg: Config) -> dict:
    """The training images, flipped but otherwise as the selector will meet them: no mosaics, no crops."""
    load, *steps = get_test_pipeline_cfg(cfg)
    framing = [step for step in steps if not str(step['type']).endswith(('LoadAnnotations', 'PackDetInputs'))]
    pipeline = [
        load,
        dict(type='LoadAnnotations'),
        dict(type='RandomFlip', prob=0.5),
        *framing,
        dict(type='PackDetInputs'),
    ]
    dataset = cfg.train_dataloader.dataset
    while dataset.type == 'MultiImageMixDataset':
        dataset = dataset.dataset
    return with_inner(dataset, lambda inner: dict(inner, pipeline=pipeline))


def _epochs(cfg: Config, num_images: int) -> int:
    """Half of the base's, within limits."""
    batch_size = cfg.get('auto_scale_lr', {}).get('base_batch_size', cfg.train_dataloader.batch_size)
    base = cfg.train_cfg.get('max_epochs') or cfg.train_cfg.max_iters * batch_size // num_images
    return max(min(base // 2, max(MAX_EPOCHS, math.ceil(MIN_IMAGES_SEEN / num_images))), 1)
