"""What must stop a run before its first step."""

import shutil

import cv2
import mmcv
import numpy as np
import pytest
import torch
from mmdet.registry import MODELS, RUNNERS
from PIL import ExifTags, Image

from afplugins import Inferencer
from afplugins.datasets import images
from afplugins.datasets.images import read_image, verify_image
from afplugins.engine.wrapped import bare_model
from tests.helpers import invoke, narrow, quick_cfg, quick_config, small_model


def save_turned(file, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.new('RGB', (128, 96)).save(file, exif=exif)


def test_one_report_names_every_bad_file(shapes, tmp_path):
    data = shutil.copytree(shapes, tmp_path / 'data')
    cfg, train = quick_cfg(tmp_path, 'fcos', data), sorted((data / 'train').iterdir())
    train[0].write_bytes(train[0].read_bytes()[:1500])
    train[1].write_bytes(b'')
    train[2].unlink()
    Image.new('RGB', (64, 48)).save(train[3])
    save_turned(train[4], 6)
    save_turned(train[5], 3)
    (data / 'val' / '0001.jpg').write_bytes(cv2.imencode('.png', np.full((96, 128), 4095, np.uint16))[1].tobytes())
    cfg.metainfo.classes = cfg.train_dataloader.dataset.metainfo.classes = ('triangle', 'rectangle')
    cfg.val_dataloader.dataset.metainfo.classes, cfg.model.bbox_head.num_classes = cfg.metainfo.classes, 2
    with pytest.raises(ValueError, match='6 faults') as error:
        RUNNERS.build(cfg).train()
    expected = ['cut short', 'not a readable', 'missing', '64×48', 'labelled unturned', 'taken to fit them upright']
    for name, text in [*zip(map(str, train), expected), ('val/0001.jpg', 'nearly black'), ('dropped', "'ellipse'")]:
        assert any(name in line and text in line for line in str(error.value).splitlines())
    assert '6 faults' in invoke('doctor', tmp_path / 'fcos.py').output


@pytest.mark.parametrize('suffix', ['.jpg', '.png', '.webp', '.tif'])
def test_the_header_gives_the_size_that_mmdet_will_read(tmp_path, suffix):
    save_turned(file := tmp_path / f'a{suffix}', 6)
    assert verify_image(file).size == read_image(file).shape[1::-1] == mmcv.imfrombytes(file.read_bytes()).shape[1::-1]


def test_a_full_range_16_bit_image_reads_as_in_mmdet(tmp_path):
    cv2.imwrite(file := tmp_path / 'a.png', np.random.randint(2**16, size=(9, 7), dtype=np.uint16))
    assert (read_image(file) == cv2.imread(file)).all()


@pytest.mark.parametrize('side', [10_001, 20_000])
def test_an_oversized_image_is_refused_from_its_header(tmp_path, side, monkeypatch):
    (tmp_path / 'a.pgm').write_bytes(f'P5 {side} {side} 255 '.encode())
    monkeypatch.delattr(images, '_decode')
    with pytest.raises(ValueError, match='limit of 100 megapixels'):
        read_image(tmp_path / 'a.pgm')


@pytest.mark.parametrize(
    ('changes', 'message'),
    [
        ({'model.bbox_head.num_classes': 2}, 'num_classes=2, but the data has 3'),
        ({'val_dataloader.dataset.metainfo.classes': ('ellipse', 'triangle', 'rectangle')}, 'Give all one'),
        ({'train_dataloader.dataset.metainfo.classes': ('Triangle', 'rectangle', 'ellipse')}, "nearest.*'triangle'"),
    ],
)
def test_classes_that_disagree_stop_the_run(shapes, tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        RUNNERS.build(quick_cfg(tmp_path, 'fcos', shapes, **changes)).train()


def test_weights_that_fit_nothing_stop_the_run(shapes, trained, tmp_path):
    cfg, detector = quick_cfg(tmp_path, 'fcos', shapes), str(trained('fcos')[1])
    torch.save(MODELS.build(cfg.model.backbone).state_dict(), tmp_path / 'backbone.pth')
    cfg.load_from = str(tmp_path / 'backbone.pth')
    with pytest.raises(ValueError, match=r'No weight in .*backbone\.pth fits FCOS'):
        RUNNERS.build(cfg).train()
    cfg.load_from, cfg.model.backbone.init_cfg = None, dict(type='Pretrained', checkpoint=detector)
    with pytest.raises(ValueError, match='fits ResNet'):
        RUNNERS.build(cfg).train()
    cfg.model.backbone.init_cfg['prefix'] = 'backbone.'
    assert RUNNERS.build(cfg).train()


def test_scoring_needs_all_weights_and_the_same_labels(shapes, trained, tmp_path):
    cfg = quick_cfg(tmp_path, 'pss-fcos', shapes, load_from=str(trained('fcos')[1]))
    with pytest.raises(ValueError, match=r'such as bbox_head\.selector'):
        RUNNERS.build(cfg).test()
    cfg.model.test_cfg.with_selector = False
    assert 'coco/bbox_mAP' in RUNNERS.build(cfg).test()
    cfg.test_dataloader.dataset.metainfo.classes = ('ellipse', 'triangle', 'rectangle')
    with pytest.raises(ValueError, match='numbers the classes'):
        RUNNERS.build(cfg).test()


def test_test_time_augmentation_hides_no_setting_of_the_detector():
    detector = small_model('fcos', narrowed=True)
    assert bare_model(MODELS.build(dict(type='DetTTAModel', module=detector))) is detector


def test_weights_of_another_depth_or_width_are_refused(shapes, trained, tmp_path):
    config, checkpoint = trained('fcos')
    saved = torch.load(checkpoint)
    saved['state_dict']['backbone.layer4.2.conv1.weight'] = torch.zeros(1)
    torch.save(saved, deeper := str(tmp_path / 'deeper.pth'))
    cfg = quick_cfg(tmp_path, 'fcos', shapes, load_from=deeper)
    for load in (RUNNERS.build(cfg).test, lambda: Inferencer(str(config), deeper)):
        with pytest.raises(ValueError, match=r'layer4\.2\.conv1\.weight, have no place'):
            load()
    narrow(cfg)
    with pytest.raises(ValueError, match='for another backbone'):
        RUNNERS.build(cfg).train()


def test_the_commands_that_score_need_the_same_labels_too(shapes, trained, tmp_path):
    config = quick_config(tmp_path, 'pss-fcos', shapes, extra="metainfo['classes'] = metainfo['classes'][::-1]")
    for command, *options in (('analyze', '-o', tmp_path), ('export', '-o', tmp_path / 'a.onnx', '--int8')):
        assert 'numbers the classes' in invoke(command, config, trained('pss-fcos')[1], *options).output


def test_doctor_draws_augmented_samples(shapes, tmp_path, monkeypatch):
    monkeypatch.setattr('afplugins_cli.commands.doctor.report_stack', lambda: None)
    result = invoke('doctor', quick_config(tmp_path, 'extremenet', shapes), '-o', tmp_path / 'samples')
    assert 'Checked 12 images: 0 faults' in result.output
    assert len(list((tmp_path / 'samples').glob('*.jpg'))) == 8
