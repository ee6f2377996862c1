"""Every model in the catalogue learns a few images from scratch."""

import json
import shutil

import pytest
from mmdet.registry import RUNNERS

from afplugins.datasets.shapes import write_shapes
from afplugins_cli import catalog
from tests.helpers import narrow, quick_cfg


def ap50_after_overfitting(name, data, folder, heights):
    """`heights` are the least and the most of the objects, in an image of 128 pixels."""
    # At 128 pixels SimOTA can give all four cells of a small object to the one that it overlaps.
    cfg = quick_cfg(folder, name, data, epochs=200, long_side=192 if name == 'yolox-e2e' else 128)
    cfg.val_dataloader.dataset.split = cfg.val_evaluator.split = 'train'
    # A quarter of the width, no flips or shifts, and short steps up to a high rate.
    narrow(cfg)
    steps = cfg.train_dataloader.dataset.pipeline
    steps[:] = [step for step in steps if step['type'] not in ('RandomFlip', 'RandomAffine')]
    if name == 'saccade':  # it must learn every zoom, so it gets more crops; smaller ones, if a glance's objects fit
        steps[-2]['size'], cfg.train_cfg.max_epochs = 127 if 2 * heights[1] < 127 else 255, 500
    if name == 'densebox':  # likewise
        zooms = 32 / heights[1], 32 / heights[0]
        steps[-2].update(size=64, zoom_range=zooms, shift=8)
        cfg.model.scales = [zoom for step in range(-9, 9) if zooms[0] < (zoom := 2 ** (0.3 * step)) < zooms[1]]
        cfg.train_cfg.max_epochs = 600
        cfg.train_dataloader.dataset = dict(type='RepeatDataset', times=8, dataset=cfg.train_dataloader.dataset)
    if name == 'onenet-retina':  # nine anchors compete in each cell
        cfg.train_cfg.max_epochs = 300
    if name == 'extremenet':  # grouping may read the cell beside the centre, which overfitting drives to zero
        cfg.model.test_cfg.center_threshold = 0.001
    rate = 1e-3 if name in ('fsaf', 'fsaf-joint') else 3e-3  # their towers have no norm, and more can kill every ReLU
    cfg.merge_from_dict({'optim_wrapper.optimizer.lr': rate, 'optim_wrapper.paramwise_cfg': None})
    cfg.update(log_level='ERROR', default_hooks=dict(checkpoint=None, curves=None))
    cfg.param_scheduler[0].end, cfg.train_cfg.val_interval = 10, cfg.train_cfg.max_epochs
    runner = RUNNERS.build(cfg)
    runner.train()
    return runner.message_hub.get_scalar('val/coco/bbox_mAP_50').current()


@pytest.mark.parametrize('name', [name for name, model in catalog.MODELS.items() if not model.stock])
def test_each_of_ours_learns_two_scenes(name, tmp_path):
    write_shapes(tmp_path / 'data', num_train=2, num_val=1, size=(128, 96))
    assert ap50_after_overfitting(name, tmp_path / 'data', tmp_path, heights=(10, 53)) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize('name', catalog.MODELS)
def test_every_model_overfits_three_photographs(name, shared, tmp_path):
    source = shared / 'data' / 'animals'
    for split in ('train', 'val'):
        content = json.loads((source / 'annotations' / f'{split}.json').read_text())
        # Square ones: keypoint pipelines centre any other on their canvas, and an overfitted network knows no shift.
        content['images'] = [image for image in content['images'] if image['width'] == image['height']][:3]
        ids = {image['id'] for image in content['images']}
        content['annotations'] = [entry for entry in content['annotations'] if entry['image_id'] in ids]
        (folder := tmp_path / 'data' / split).mkdir(parents=True)
        (folder / 'labels.json').write_text(json.dumps(content))
        for image in content['images']:
            shutil.copy(source / split / image['file_name'], folder)
    assert ap50_after_overfitting(name, tmp_path / 'data', tmp_path, heights=(28, 140)) > 0.9
