"""Where FCOS with NMS, PSS and `pss-fast` spend their time."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import torch
from matplotlib.figure import Figure

import afplugins
from afplugins.deploy.loading import load_detector
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.evaluation.scoring import LabelledImages
from afplugins.models import FastPSSHead
from afplugins_cli.parameters import FILE, OUTPUT_FILE
from benchmarks.models import batch, build
from benchmarks.timing import best_times

NAMES = ('fcos', 'pss-fcos', 'pss-fast')
SCENES = {'sparse': 200, 'crowded': 5000}  # scores above FCOS's threshold, in the paper-size rows


@click.command()
@click.argument('plot', type=OUTPUT_FILE)
@click.option(
    '--run',
    'runs',
    type=(str, click.Choice(NAMES), FILE, FILE, float),
    multiple=True,
    metavar='DATA MODEL CONFIG CHECKPOINT AP',
    help='A trained small model, with the AP to plot for it.',
)
@torch.no_grad()
def latency(plot: Path, runs: tuple[tuple[str, str, Path, Path, float], ...]) -> None:
    """Network and post-processing time, stock and accelerated; and a plot of AP against their sum."""
    data = batch(1, 800, 1216)
    for name in NAMES:
        model = build(name, 'paper').eval()
        cells = []
        for variant in (model, afplugins.accelerate(model)):
            network, outputs, post = _stages(variant, data)
            cells += best_times(network, rounds=2)
            cells += [best_times(partial(post, _with_candidates(outputs, count)))[0] for count in SCENES.values()]
        click.echo(f'| paper `{name}` | ' + ' | '.join(f'{time:,.1f}' for time in cells) + ' |')

    figure = Figure(figsize=(8, 3.3), layout='constrained')
    panels = figure.subplot_mosaic([list(dict.fromkeys(run[0] for run in runs))])
    for data_name, name, config, checkpoint, ap in runs:
        model = load_detector(config, checkpoint)
        images = LabelledImages(model)
        stages = [
            [_stages(variant, TorchDetector(variant).pack([images[index][0]])) for index in range(10)]
            for variant in (model, afplugins.accelerate(model))
        ]
        times = [
            torch.tensor([best_times(network, partial(post, outputs), rounds=3) for network, outputs, post in variant])
            .mean(dim=0)
            .tolist()
            for variant in stages
        ]
        click.echo(f'| small `{name}`, {data_name} | {ap} | ' + ' | '.join(f'{t:.1f}' for p in times for t in p) + ' |')
        axes, color = panels[data_name], f'C{NAMES.index(name)}'
        axes.plot(sum(times[0]), ap, 'o', color=color, fillstyle='none')
        axes.plot(sum(times[1]), ap, 'o', color=color, label=name + ' + NMS' * (name == 'fcos'))
        axes.set(title=data_name, xlabel='ms an image (hollow: stock; filled: accelerated)', ylabel='box AP')
        axes.set(xlim=(0, 1.3 * sum(times[0])), ylim=(ap - 3, ap + 2))
        axes.legend(loc='upper left')
    figure.savefig(plot)


def _stages(model: Any, data: dict) -> tuple[Callable, tuple, Callable]:
    """The network, its outputs, and the step from those to detections. `pss-fast` selects within its network."""
    head, packed = model.bbox_head, model.data_preprocessor(data)
    options = dict(sparse=True) if isinstance(head, FastPSSHead) else {}
    features = model.extract_feat(packed['inputs'])

    def network() -> tuple:
        return head(model.extract_feat(model.data_preprocessor(data)['inputs']), **options)

    def post(outputs: tuple) -> None:
        forward, head.forward = head.forward, lambda *_, **__: outputs
        head.predict(features, packed['data_samples'], rescale=True)
        head.forward = forward

    return network, head(features, **options), post


def _with_candidates(outputs: tuple, count: int) -> tuple:
    """Random weights detect nothing, so about ``count`` class logits are raised, and the boxes get a size."""
    if torch.is_tensor(outputs[0]):  # the kept locations: their number is fixed
        return (*outputs[:2], outputs[2] + 3, *outputs[3:])
    share = count / sum(level.numel() for level in outputs[0])
    logits = [torch.where(torch.rand_like(level) < share, torch.randn_like(level), -6) for level in outputs[0]]
    return logits, [30 * torch.rand_like(level) for level in outputs[1]], *outputs[2:]
