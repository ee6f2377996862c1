import pickle
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
from mmdet.registry import MODELS, RUNNERS
from mmengine import Config
from mmengine.fileio import LocalBackend
from mmengine.logging import HistoryBuffer
from mmengine.runner import CheckpointLoader
from safetensors.torch import save_file

from afplugins.datasets import CocoByNameDataset
from tests.helpers import Calls, quick_config


@pytest.mark.parametrize('spelling', [b'numpy._core', b'numpy.core'])
def test_log_history_loads_as_either_numpy_wrote_it(tmp_path, spelling):
    file = tmp_path / 'a.pth'
    torch.save([HistoryBuffer([1.0, 3.0], [1, 1]), np.float32(2)], file, _use_new_zipfile_serialization=False)
    file.write_bytes(file.read_bytes().replace(b'numpy._core', spelling))
    history, number = torch.load(file)
    assert history.statistics('mean') == number == 2


def test_a_pickle_can_neither_call_a_function_nor_reach_other_attributes(tmp_path):
    marker = tmp_path / 'ran'
    for payload in (
        Calls(Path.touch, marker),
        Calls(getattr, HistoryBuffer, '__init__'),
        Calls(getattr, np.ndarray, 'min'),
    ):
        torch.save(payload, tmp_path / 'a.pth')
        with pytest.raises(pickle.UnpicklingError):
            torch.load(tmp_path / 'a.pth')
    assert not marker.exists()


def test_resuming_runs_no_text_and_a_failed_save_spoils_no_checkpoint(shapes, tmp_path, monkeypatch):
    cfg = Config.fromfile(quick_config(tmp_path, 'pss-fcos', shapes))
    RUNNERS.build(cfg).train()
    file, marker = tmp_path / 'run' / 'epoch_1.pth', tmp_path / 'ran'
    saved = torch.load(file)
    saved['meta']['config'] = f'open({str(marker)!r}, "w").close()'
    torch.save(saved, file)

    def write_half(self, content, path):
        Path(path).write_bytes(content[:1000])
        raise OSError('disk full')

    monkeypatch.setattr(LocalBackend, 'put', write_half)
    cfg.merge_from_dict({'resume': True, 'train_cfg.max_epochs': 2})
    with pytest.raises(OSError, match='disk full'):
        RUNNERS.build(cfg).train()
    assert not marker.exists()
    assert list(file.parent.glob('*.pth')) == [file]


def test_a_backbone_loads_by_its_name_on_hugging_face(tmp_path, monkeypatch):
    weights = {
        key: torch.ones_like(value) for key, value in MODELS.build(dict(type='ResNet', depth=18)).state_dict().items()
    }
    save_file(weights, tmp_path / 'model.safetensors')
    files = {('timm/resnet18.a1_in1k', 'model.safetensors'): tmp_path / 'model.safetensors'}
    monkeypatch.setattr(huggingface_hub, 'hf_hub_download', lambda *request: files[request])
    backbone = MODELS.build(
        dict(type='ResNet', depth=18, init_cfg=dict(type='Pretrained', checkpoint='hf://timm/resnet18.a1_in1k'))
    )
    backbone.init_weights()
    assert all((parameter == 1).all() for parameter in backbone.parameters())


@pytest.mark.slow
@pytest.mark.parametrize('depth', [18, 50])
def test_the_real_imagenet_weights_fit_mmdets_resnet(depth):
    weights = CheckpointLoader.load_checkpoint(f'hf://timm/resnet{depth}.a1_in1k')
    missing, unexpected = MODELS.build(dict(type='ResNet', depth=depth)).load_state_dict(weights, strict=False)
    assert (missing, sorted(unexpected)) == ([], ['fc.bias', 'fc.weight'])


@pytest.mark.parametrize('batches', [None, dict(type='AspectRatioBatchSampler')])
def test_resuming_by_iteration_goes_on_with_the_next_batch_and_loads_no_past_one(
    batches, shapes, tmp_path, monkeypatch
):
    cfg = Config.fromfile(quick_config(tmp_path, 'fcos', shapes))
    cfg.train_cfg = dict(type='QuickResumeLoop', max_iters=5)
    cfg.update(val_cfg=None, val_dataloader=None, val_evaluator=None)
    cfg.train_dataloader.update(sampler=dict(type='InfiniteSampler'), batch_sampler=batches)
    cfg.default_hooks.checkpoint.update(by_epoch=False, interval=3)
    loaded, load = [], CocoByNameDataset.prepare_data
    monkeypatch.setattr(
        CocoByNameDataset, 'prepare_data', lambda self, index: loaded.append(index) or load(self, index)
    )
    RUNNERS.build(cfg).train()
    cfg.update(resume=True, load_from=str(tmp_path / 'run' / 'iter_3.pth'))
    RUNNERS.build(cfg).train()
    assert loaded[20:] == loaded[12:20]
