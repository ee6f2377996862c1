import pytest
import torch
from mmdet.registry import RUNNERS
from mmengine import Config
from mmengine.hooks import Hook

from tests.helpers import narrow, quick_config


class Changes(Hook):
    """Record, for each iteration, which parts' weights or statistics changed."""

    priority = 'LOW'

    def __init__(self):
        self.parts, self.stop_grad = [], []

    def before_train_iter(self, runner, **_):
        self.before = {key: value.clone() for key, value in runner.model.state_dict().items()}

    def after_train_iter(self, runner, **_):
        changed = [key for key, value in runner.model.state_dict().items() if not torch.equal(value, self.before[key])]
        self.parts.append('+'.join(sorted({'selector' if 'selector' in key else 'base' for key in changed})))
        self.stop_grad.append(getattr(runner.model.bbox_head, 'stop_grad', None))


def train(config, **changes):
    cfg = Config.fromfile(config)
    narrow(cfg)
    cfg.merge_from_dict(dict(val_cfg=None, val_dataloader=None, val_evaluator=None, **changes))
    runner, changes = RUNNERS.build(cfg), Changes()
    runner.register_hook(changes)
    runner.train()
    return changes


B, S, BOTH = 'base', 'selector', 'base+selector'


@pytest.mark.parametrize(
    ('hook', 'parts', 'stop_grad'),
    [
        (dict(regime='joint', begin=1), [BOTH] * 6, ['all'] * 2 + ['none'] * 4),
        (dict(regime='alternating', interval=3), [B, B, B, S, S, S], ['all'] * 6),
        (dict(regime='alternating', begin=3, by_epoch=False), [BOTH, BOTH, BOTH, S, B, S], ['all'] * 6),
        (dict(regime='two_step', begin=1), [B, B, S, S, S, S], ['all'] * 6),
    ],
)
def test_each_regime_trains_the_right_parts_also_after_a_resume(hook, parts, stop_grad, shapes, tmp_path):
    config = quick_config(tmp_path, 'pss-fcos', shapes, 3, f'custom_hooks = [{dict(hook, type="StopGradHook")}]')
    whole = train(config)  # two iterations an epoch
    assert (whole.parts, whole.stop_grad) == (parts, stop_grad)
    resumed = train(config, resume=True, load_from=str(tmp_path / 'run' / 'epoch_2.pth'))
    assert (resumed.parts, resumed.stop_grad) == (parts[4:], stop_grad[4:])


def test_two_step_needs_a_trained_base_and_takes_a_stock_checkpoint(shapes, tmp_path):
    config = quick_config(
        tmp_path, 'pss-atss', shapes, 1, "custom_hooks = [dict(type='StopGradHook', regime='two_step')]"
    )
    with pytest.raises(ValueError, match='untrained base'):
        train(config)
    train(quick_config(tmp_path, 'atss', shapes), work_dir=str(tmp_path / 'base'))
    reordered = {'train_dataloader.dataset.metainfo.classes': ('ellipse', 'rectangle', 'triangle')}
    with pytest.raises(ValueError, match='numbers the classes'):
        train(config, load_from=str(tmp_path / 'base' / 'epoch_1.pth'), **reordered)
    with pytest.raises(ValueError, match='never be trained'):
        train(config, custom_hooks=[dict(type='StopGradHook', regime='two_step', begin=1)])
    train(config, load_from=str(tmp_path / 'base' / 'epoch_1.pth'))
    base, pss = (torch.load(tmp_path / run / 'epoch_1.pth')['state_dict'] for run in ('base', 'run'))
    assert all(torch.equal(value, pss[key]) for key, value in base.items())


@pytest.mark.parametrize('base', ['fcos', 'atss'])
def test_under_stop_grad_one_seed_trains_the_stock_detector_bit_for_bit(base, shapes, tmp_path):
    for name in (base, f'pss-{base}'):
        train(quick_config(tmp_path / name, name, shapes, epochs=2))
    stock, pss = (torch.load(tmp_path / name / 'run' / 'epoch_2.pth')['state_dict'] for name in (base, f'pss-{base}'))
    assert all(torch.equal(value, pss[key]) for key, value in stock.items())
