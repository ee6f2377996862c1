"""Write the zoo's figures wherever they stand: its page and plot, and each method's README and metafile."""

import re
from pathlib import Path

import yaml
from matplotlib.figure import Figure

from afplugins_cli.catalog import MODELS
from pages import replace_block
from studies.zoo_runs import Figures

ROOT = Path(__file__).parents[2]


def write_pages(results: dict[str, Figures], data_name: str) -> None:
    lines = [
        '| Model | AP | AP50 | Latency, ms | Parameters, M | Epochs | Training, min | Published, at paper size |',
        '|---|--:|--:|--:|--:|--:|--:|--:|',
    ]
    for name, found in results.items():
        folder = ROOT / 'configs' / Path(MODELS[name].paper).parent
        _record_in_metafile(folder / 'metafile.yml', MODELS[name].small, found.ap, data_name)
        published = _record_in_readme(folder / 'README.md', name, found.ap)
        lines.append(
            f'| [`{name}`](../configs/{folder.name}/README.md) | {found.ap:.1f} | {found.ap50:.1f} '
            f'| {found.latency_ms:.0f} | {found.parameters / 1e6:.1f} | {found.epochs} | {found.minutes:.1f} '
            f'| {published} |'
        )
    replace_block(ROOT / 'docs' / 'model-zoo.md', 'zoo', '\n'.join(lines))
    _plot(results).savefig(ROOT / 'docs' / 'images' / 'zoo.png', dpi=90)


def _record_in_metafile(file: Path, config: str, ap: float, data_name: str) -> None:
    content = yaml.safe_load(file.read_text('utf-8'))
    entry = next(entry for entry in content['Models'] if entry['Config'] == f'configs/{config}')
    entry['Results'] = [{'Task': 'Object Detection', 'Dataset': data_name, 'Metrics': {'box AP': round(ap, 1)}}]
    file.write_text(yaml.safe_dump(content, sort_keys=False, width=120), 'utf-8')


def _record_in_readme(file: Path, name: str, ap: float) -> str:
    """A row is a config, its measured AP and its published one. Return the last for the model's paper config."""
    small, paper = (re.escape(Path(config).name) for config in (MODELS[name].small, MODELS[name].paper))
    text = re.sub(rf'({small}\) \|)[^|]*', rf'\1 {ap:.1f} ', file.read_text('utf-8'))
    file.write_text(text, 'utf-8')
    return re.findall(rf'{paper}\) \|[^|]*\|([^|]*)', text)[0].strip()


def _plot(results: dict[str, Figures]) -> Figure:
    names = sorted(results, key=lambda name: results[name].ap)
    columns = {
        'Box AP': [results[name].ap for name in names],
        'Latency, ms': [results[name].latency_ms for name in names],
        'Parameters, M': [results[name].parameters / 1e6 for name in names],
        'Training, min': [results[name].minutes for name in names],
    }
    colors = ['C1' if MODELS[name].nms_free else 'C0' for name in names]
    figure = Figure(figsize=(11, 6), layout='constrained')
    for axes, (title, values) in zip(figure.subplots(1, len(columns), sharey=True), columns.items()):
        axes.bar_label(axes.barh(names, values, color=colors), fmt='%.3g', padding=2, fontsize=8)
        axes.set(title=title, xmargin=0.18, ymargin=0.01)
    figure.supxlabel('Orange: trained to need no NMS', fontsize=9)
    return figure
