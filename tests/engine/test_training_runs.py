import multiprocessing
import os
import shutil
import signal
import sys
from pathlib import Path

import mmcv
import pytest
import torch
from mmdet.registry import RUNNERS
from mmengine.fileio import LocalBackend
from mmengine.hooks import checkpoint_hook

from afplugins.engine.checkpoint_hook import latest_checkpoint
from tests.helpers import Calls, invoke, quick_cfg, quick_config

NARROW = {'model.backbone.base_channels': 8, 'model.neck.in_channels': [8, 16, 32, 64]}


def train_until_killed(cfg, moment):
    """The process gets SIGKILL at this moment of its second save."""
    owner, name = dict(
        writing=(LocalBackend, 'put'),
        renaming=(Path, 'replace'),
        pointing=(checkpoint_hook, 'open'),
        deleting=(LocalBackend, 'remove'),
    )[moment]
    real = getattr(owner, name, open)

    def deadly(*arguments):
        if not Path(cfg.work_dir, 'last_checkpoint').exists():
            return real(*arguments)
        if moment == 'writing':
            real(arguments[0], arguments[1][:1000], arguments[2])
        elif moment == 'pointing':
            real(*arguments)  # which empties the file
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, deadly)
    RUNNERS.build(cfg).train()


@pytest.mark.parametrize(('moment', 'epoch'), [('writing', 1), ('renaming', 1), ('pointing', 2), ('deleting', 2)])
def test_a_run_killed_while_saving_resumes(moment, epoch, shapes, tmp_path):
    cfg = quick_cfg(tmp_path, 'fcos', shapes, 3, **NARROW, **{'default_hooks.checkpoint.max_keep_ckpts': 1})
    context = multiprocessing.get_context('forkserver')
    context.set_forkserver_preload(['tests.helpers'])  # so that the stack is imported once for all the kills
    process = context.Process(target=train_until_killed, args=(cfg, moment))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert all('state_dict' in torch.load(file) for file in (tmp_path / 'run').glob('*.pth'))
    assert Path(latest_checkpoint(cfg.work_dir)).name == f'epoch_{epoch}.pth'
    cfg.resume = True
    runner = RUNNERS.build(cfg)
    runner.train()
    assert len(runner.message_hub.get_scalar('train/loss').data[0]) == runner.iter == 6
    assert not (tmp_path / 'run' / 'checkpoint.partial').exists()


@pytest.mark.parametrize('in_config', [True, False])
def test_resume_on_a_first_run_starts_from_load_from(in_config, trained, shapes, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, 'argv', ['afplugins'])
    monkeypatch.setenv('LOCAL_RANK', '0')
    start = str(trained('fcos')[1])
    extra = f'load_from = {start!r}\n' * in_config + 'optim_wrapper = dict(optimizer=dict(lr=0))'
    options = [] if in_config else ['--cfg-options', f'load_from={start}']
    assert invoke('train', quick_config(tmp_path, 'fcos', shapes, extra=extra), '--resume', *options).exit_code == 0
    before, after = (torch.load(file)['state_dict'] for file in (start, tmp_path / 'run' / 'epoch_1.pth'))
    assert torch.equal(before['bbox_head.conv_cls.weight'], after['bbox_head.conv_cls.weight'])


def test_the_runner_refuses_code_even_if_the_loader_asks_for_it(shapes, tmp_path, monkeypatch):
    torch.save(dict(state_dict=Calls(Path.touch, tmp_path / 'ran')), tmp_path / 'a.pth')
    load = torch.load
    monkeypatch.setattr(
        torch, 'load', lambda *arguments, **options: load(*arguments, **options | dict(weights_only=False))
    )
    with pytest.raises(ValueError, match='refused'):
        RUNNERS.build(quick_cfg(tmp_path, 'fcos', shapes, **NARROW, load_from=str(tmp_path / 'a.pth'))).train()
    assert not (tmp_path / 'ran').exists()


def test_validation_loss_is_drawn_and_leaves_the_run_as_it_was(shapes, tmp_path):
    cfg, weights = quick_cfg(tmp_path, 'pss-fcos', shapes, 2, **NARROW, **{'train_cfg.val_interval': 1}), []
    for hooks in ({}, dict(val_loss=dict(type='ValLossHook'))):
        cfg.default_hooks.update(hooks)
        runner = RUNNERS.build(cfg)
        weights.append(runner.train().state_dict().values())
    assert all(map(torch.equal, *weights))
    curves = runner.message_hub.get_info('curves')
    assert [step for step, _ in curves['loss']] == [step for step, _ in curves['coco/bbox_mAP']] == [2, 4]
    assert curves['loss'][-1][1] == pytest.approx(runner.message_hub.get_scalar('train/loss').current(), rel=0.3)
    assert mmcv.imread(tmp_path / 'run' / 'curves.png').shape == (400, 1000, 3)


def test_a_validation_with_a_loss_and_no_detection_has_no_best_checkpoint(shapes, tmp_path):
    hooks = dict(val_loss=dict(type='ValLossHook'), checkpoint=dict(save_best='coco/bbox_mAP'))
    RUNNERS.build(
        quick_cfg(tmp_path, 'fcos', shapes, **NARROW, default_hooks=hooks, **{'model.test_cfg.score_thr': 1})
    ).train()
    assert [file.name for file in (tmp_path / 'run').glob('*.pth')] == ['epoch_1.pth']


def test_amp_on_a_cpu_is_refused_clearly(shapes, tmp_path, monkeypatch):
    if torch.cuda.is_available():
        pytest.skip('needs a machine without a GPU')
    cfg = quick_cfg(tmp_path, 'fcos', shapes, **NARROW, **{'optim_wrapper.type': 'AmpOptimWrapper'})
    with pytest.raises(AssertionError, match='only available training on gpu'):
        RUNNERS.build(cfg).train()


def test_a_copied_folder_resumes_from_its_own_last_checkpoint(tmp_path):
    for name in ('epoch_35.pth', 'epoch_9.pth'):
        (tmp_path / name).touch()
    (tmp_path / 'last_checkpoint').write_text('/elsewhere/epoch_35.pth')
    assert latest_checkpoint(str(tmp_path)) == str(tmp_path / 'epoch_35.pth')


def test_val_alone_and_an_annotation_file_in_place_of_the_split(trained, shapes, tmp_path):
    cfg = quick_cfg(tmp_path, 'pss-fcos', shapes, load_from=str(trained('pss-fcos')[1]))
    cfg.val_dataloader.dataset.update(ann_file='annotations/train.json', data_prefix=dict(img='train'))
    cfg.val_evaluator.ann_file = str(shapes / 'annotations' / 'train.json')
    runner = RUNNERS.build(cfg)
    assert 'coco/bbox_mAP' in runner.val()
    assert len(runner.val_dataloader.dataset) == len(runner.val_evaluator.metrics[0].img_ids) == 8


def test_a_new_run_sets_the_earlier_ones_checkpoints_aside(shapes, tmp_path):
    cfg = quick_cfg(tmp_path, 'fcos', shapes, 2, **NARROW)
    RUNNERS.build(cfg).train()
    earlier = {file.name: file.read_bytes() for file in (tmp_path / 'run').glob('*.pth')}
    cfg.train_cfg.max_epochs = 1
    RUNNERS.build(cfg).train()
    assert {file.name: file.read_bytes() for file in (tmp_path / 'run').glob('before_*/*.pth')} == earlier
    assert [file.name for file in (tmp_path / 'run').glob('*.pth')] == ['epoch_1.pth']
    cfg.load_from = str(tmp_path / 'run' / 'epoch_1.pth')
    with pytest.raises(ValueError, match='its own load_from'):
        RUNNERS.build(cfg).train()


def test_resuming_another_run_spoils_neither_this_folder_nor_the_labels(shapes, trained, tmp_path):
    cfg = quick_cfg(tmp_path, 'fcos', shapes, 2, resume=True, load_from=str(trained('fcos')[1]))
    (tmp_path / 'run').mkdir()
    (tmp_path / 'run' / 'epoch_2.pth').write_text('mine')
    RUNNERS.build(cfg).train()
    assert [file.read_text() for file in (tmp_path / 'run').glob('before_*/epoch_2.pth')] == ['mine']
    saved = torch.load(cfg.load_from)
    saved['meta']['dataset_meta']['classes'] = ('cat', 'dog', 'cow')
    torch.save(saved, tmp_path / 'run' / 'epoch_2.pth')
    cfg.load_from = None
    with pytest.raises(ValueError, match='run on other classes'):
        RUNNERS.build(cfg).train()


def test_a_resumed_run_follows_the_configs_length_and_rate(shapes, tmp_path):
    def rates(folder, epochs, **changes):
        cfg = quick_cfg(folder, 'fcos', shapes, epochs, **NARROW, **changes)
        cfg.param_scheduler = [dict(type='MultiStepLR', milestones=[1], gamma=0.5), cfg.param_scheduler[1]]
        runner = RUNNERS.build(cfg)
        runner.train()
        return runner.message_hub.get_scalar('train/lr').data[0]

    rates(tmp_path / 'a', 2)
    longer = rates(tmp_path / 'b', 4, work_dir=str(tmp_path / 'a' / 'run'), resume=True)
    assert longer[4:] == pytest.approx(rates(tmp_path / 'c', 4)[4:])
    halved = {'train_dataloader.batch_size': 2}
    resumed = rates(tmp_path / 'd', 5, work_dir=str(tmp_path / 'a' / 'run'), resume=True, **halved)
    assert resumed[-4:] == pytest.approx(rates(tmp_path / 'e', 5, **halved)[-4:])
    start = dict(resume=True, load_from=str(tmp_path / 'c' / 'run' / 'epoch_3.pth'))
    lowered = rates(tmp_path / 'f', 4, **start, **{'optim_wrapper.optimizer.lr': 5e-5})
    assert lowered[-2:] == pytest.approx(longer[-2:] / 10)


def test_a_diverged_stock_head_stops_the_run_before_it_saves(shapes, tmp_path):
    runner = RUNNERS.build(quick_cfg(tmp_path, 'fcos', shapes, 3, **NARROW))
    runner.model.bbox_head.conv_cls.register_forward_hook(lambda *call: call[2] * torch.nan)
    with pytest.raises(FloatingPointError, match='diverged'):
        runner.train()
    assert not list((tmp_path / 'run').glob('*.pth'))


def test_resuming_a_copy_leaves_the_originals_best_checkpoint(shapes, tmp_path):
    best = {'default_hooks.checkpoint.save_best': 'coco/bbox_mAP', 'model.test_cfg.score_thr': 0}
    cfg = quick_cfg(tmp_path, 'fcos', shapes, 1, **NARROW, **best)
    RUNNERS.build(cfg).train()
    shutil.copytree(tmp_path / 'run', tmp_path / 'copy')
    cfg.merge_from_dict({'work_dir': str(tmp_path / 'copy'), 'resume': True, 'train_cfg.max_epochs': 2})
    runner = RUNNERS.build(cfg)
    runner.val_evaluator.evaluate = lambda size: {'coco/bbox_mAP': 1.0}
    runner.train()
    assert [file.name for file in (tmp_path / 'run').glob('best*')] == ['best_coco_bbox_mAP_epoch_1.pth']
    assert (tmp_path / 'copy' / 'best_coco_bbox_mAP_epoch_2.pth').exists()
