from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import torch
from matplotlib.figure import Figure
from torch import Tensor

from afplugins import ops
from afplugins.deploy.torch_detector import TorchDetector
from afplugins.evaluation.scoring import LabelledImages
from afplugins_cli.parameters import FILE, OUTPUT_FILE
from benchmarks.models import batch, build
from studies.common import timed_score


@click.command()
@click.argument('config', type=FILE)
@click.argument('checkpoint', type=FILE)
@click.argument('plot', type=OUTPUT_FILE)
def k_max(config: Path, checkpoint: Path, plot: Path) -> None:
    """Plot Saccade's AP against its time."""
    detector = TorchDetector.load(config, checkpoint)
    figure = Figure(figsize=(5.5, 3.3), layout='constrained')
    axes, points = figure.subplots(), []
    for limit in (0, 2, 5, 10, 20, 30):
        detector.model.k_max = limit
        metrics, milliseconds = timed_score(detector.model, detector)
        points.append((milliseconds, metrics['bbox_mAP']))
        axes.annotate(str(limit), points[-1], (4, -11), textcoords='offset points')
        click.echo(f'| {limit} | {metrics["bbox_mAP"]:.1f} | {milliseconds:.0f} |')
    axes.plot(*zip(*points), 'o-')
    axes.margins(0.1)
    axes.set(xlabel='milliseconds an image', ylabel='box AP', title='Saccade at each k_max')
    figure.savefig(plot)


@click.command()
@click.argument('config', type=FILE)
@click.argument('checkpoint', type=FILE)
def attention(config: Path, checkpoint: Path) -> None:
    """Score Saccade with its own attention and with the ground truth's, and count the objects visited."""
    detector = TorchDetector.load(config, checkpoint)
    model, truths = (
        detector.model,
        [sample.gt_instances.bboxes.tensor for _, sample in LabelledImages(detector.model)],
    )
    choose = model.next_locations
    for source in ('own', 'ground truth'):
        counts: Counter = Counter()
        remaining = iter(truths)

        def next_locations(image: Tensor, glances: Tensor, rows: Tensor, maps: Sequence[Tensor]) -> Tensor:
            boxes, views = next(remaining), ops.Windows.at(glances)  # noqa: B023
            if source == 'ground truth':  # noqa: B023
                in_views = (boxes - views.origins.flip(1).repeat(1, 2)[:, None]) * views.zooms[:, None]
                maps = ops.attention_targets(in_views, torch.tensor(True), [level.shape[2:] for level in maps])
            locations = choose(image, glances, rows, maps)
            attended = ops.Windows.at(choose(image, glances, rows[:0], maps)).boxes
            counts.update(_visits(boxes, attended), crops=len(locations))  # noqa: B023
            return locations

        model.next_locations = next_locations
        metrics, _ = timed_score(model, detector)
        shares = (f'{counts[f"{size} visited"] / max(counts[size], 1):.0%}' for size in ('all', 'small'))
        cells = [source, *(f'{metrics[name]:.1f}' for name in ('bbox_mAP', 'bbox_mAP_s')), *shares]
        click.echo(f'| {" | ".join(cells)} | {counts["crops"] / len(truths):.1f} |')


def _visits(boxes: Tensor, windows: Tensor) -> dict[str, int]:
    """An object is visited if it lies whole in a window. Small is under 32×32, as in COCO."""
    inside = (boxes[:, None, :2] >= windows[:, :2]) & (boxes[:, None, 2:] <= windows[:, 2:])
    visited, small = inside.all(dim=-1).any(dim=-1), (boxes[:, 2:] - boxes[:, :2]).prod(dim=1) < 32**2
    flags = {'all': visited | ~visited, 'all visited': visited, 'small': small, 'small visited': small & visited}
    return {name: int(flag.sum()) for name, flag in flags.items()}


@click.command()
def memory() -> None:
    """The activations that one training image keeps for the backward pass, in float32."""
    for name, size, side in (
        ('saccade', 'small', 255),
        ('cornernet', 'small', 320),
        ('saccade', 'paper', 255),
        ('cornernet', 'paper', 511),
    ):
        click.echo(f'| {size} `{name}` | {side} | {_saved_bytes(build(name, size, 2).train(), side) / 1e6:,.0f} |')


def _saved_bytes(model: Any, side: int) -> int:
    storages = {}

    def keep(tensor: Tensor) -> Tensor:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        model(**model.data_preprocessor(batch(1, side, side, 4, num_classes=2), True), mode='loss')
    weights = {parameter.untyped_storage().data_ptr() for parameter in model.parameters()}
    return sum(storage.nbytes() for address, storage in storages.items() if address not in weights)
