"""What people hand to `predict` and to `Inferencer`."""

import json
import shutil
from pathlib import Path

import cv2
import mmcv
import numpy as np
import pytest
import torch
from PIL import Image

import afplugins
from afplugins.deploy import fonts
from afplugins.deploy.torch_detector import TorchDetector
from tests.helpers import Calls, invoke


@pytest.fixture(scope='module')
def inferencer(trained):
    return afplugins.Inferencer(*map(str, trained('pss-atss')), device='cpu', show_progress=False)


def test_paths_pil_images_and_arrays_give_the_same_detections(inferencer, shapes, tmp_path):
    file = shapes / 'val' / '0001.jpg'
    colour, grey = mmcv.imread(file), mmcv.imread(file, 'grayscale')
    for same in (
        [str(file), file, colour, colour.astype(float), Image.fromarray(colour[..., ::-1]).convert('RGBA')],
        [np.dstack([grey] * 3), grey, Image.fromarray(grey)],
    ):
        first, *others = inferencer(same)['predictions']
        assert others == [first] * (len(same) - 1)


@pytest.mark.parametrize(
    ('image', 'message'),
    [
        (np.random.rand(9, 9, 3), 'from 0 to 255'),
        (np.full((9, 9), 4095, np.uint16), 'from 0 to 255'),
        (np.zeros((9, 9, 4), np.uint8), 'BGR order'),
        ('gone.jpg', r'gone\.jpg: the file is missing'),
    ],
)
def test_an_ambiguous_input_is_refused(inferencer, image, message):
    with pytest.raises(ValueError, match=message):
        inferencer(image)


def test_every_file_and_array_gets_its_own_results(inferencer, shapes, tmp_path):
    names = ['a.jpg', 'a.png', 'UP.JPG', 'sub/a.jpg']
    (tmp_path / 'in' / 'sub').mkdir(parents=True)
    for name in names:
        shutil.copy(shapes / 'val' / '0001.jpg', tmp_path / 'in' / name)
    inferencer([tmp_path / 'in', mmcv.imread(tmp_path / 'in' / 'a.jpg')], out_dir=str(tmp_path), no_save_pred=False)
    for folder, suffix in (('preds', '.json'), ('vis', '.jpg')):
        written = {str(file.relative_to(tmp_path / folder)) for file in (tmp_path / folder).rglob(f'*{suffix}')}
        assert written == {name + suffix for name in [*names, '00000000']}
    assert (tmp_path / 'vis' / '00000000.jpg').read_bytes() == (tmp_path / 'vis' / 'a.jpg.jpg').read_bytes()


def test_the_inferencer_runs_nothing_from_a_checkpoint_and_needs_it_to_fit(trained, tmp_path):
    config, marker = str(trained('pss-atss')[0]), tmp_path / 'ran'
    for model, content, message in (
        (None, dict(meta=dict(cfg=f'open({str(marker)!r}, "w").close()')), 'Give a config'),
        (config, Calls(Path.touch, marker), 'refused'),
        (config, torch.load(trained('fcos')[1]), 'does not fit'),
    ):
        torch.save(content, tmp_path / 'a.pth')
        with pytest.raises(ValueError, match=message):
            afplugins.Inferencer(model, str(tmp_path / 'a.pth'))
    assert not marker.exists()


def test_a_batch_gives_what_each_image_gives_alone(trained, shapes, tmp_path, monkeypatch):
    shutil.copytree(shapes / 'train', tmp_path / 'in')
    mmcv.imwrite(mmcv.imread(tmp_path / 'in' / '0002.jpg')[:40], str(tmp_path / 'in' / '0002.jpg'))
    sizes, call = [], TorchDetector.__call__
    monkeypatch.setattr(TorchDetector, '__call__', lambda self, images: sizes.append(len(images)) or call(self, images))
    best = []
    for size in (4, 1):
        options = '--batch-size', size, '--score-thr', 0, '--precision', 'float32'
        invoke('predict', *trained('pss-atss'), tmp_path / 'in', '-o', tmp_path / 'out', *options)
        firsts = (json.loads(file.read_text())['detections'][0] for file in sorted(tmp_path.glob('out/*.json')))
        best.append([value for first in firsts for value in (first['score'], *first['box'])])
    assert sum(sizes) == 16
    assert max(sizes) == 4
    assert best[0] == pytest.approx(best[1], abs=0.01)


def test_a_video_gives_a_video_and_a_row_for_each_frame(trained, shapes, tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / 'a.AVI'), cv2.VideoWriter.fourcc(*'MJPG'), 5, (128, 96))
    for file in 3 * sorted((shapes / 'val').iterdir())[:3]:
        writer.write(mmcv.imread(file))
    writer.release()
    (tmp_path / 'text.mp4').write_text('no video')
    (tmp_path / 'cut.avi').write_bytes((content := (tmp_path / 'a.AVI').read_bytes())[: len(content) // 2])
    result = invoke('predict', *trained('pss-atss'), tmp_path, '-o', tmp_path / 'out', '--score-thr', 0)
    assert result.exit_code == 1
    assert all(text in result.output for text in ('1 of 3', 'text.mp4: not a readable video', 'of its 9 frames'))
    record, drawn = (
        json.loads((tmp_path / 'out' / 'a.AVI.json').read_text()),
        mmcv.VideoReader(str(tmp_path / 'out' / 'a.AVI.mp4')),
    )
    assert (len(record['frames']), record['fps']) == (len(drawn), drawn.fps) == (9, 5)
    assert record['frames'][0] != record['frames'][1]


def test_letters_that_no_font_has_are_spelled_out(monkeypatch):
    monkeypatch.setattr(fonts, 'findSystemFonts', list)
    assert fonts.legible.__wrapped__('кот\n$猫$') == ('кот $U+732B$', fonts.DEFAULT_FONT)
