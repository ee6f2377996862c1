import json
from pathlib import Path

import click
from matplotlib.figure import Figure

from afplugins.analysis import WITH, WITHOUT
from afplugins.analysis.report import GAP_BINS
from afplugins_cli.parameters import OUTPUT_FILE


@click.command()
@click.argument('plot', type=OUTPUT_FILE)
@click.argument('folders', nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def score_gaps(plot: Path, folders: tuple[Path, ...]) -> None:
    """Set the results of several `afplugins analyze` side by side, titled by their folders' names."""
    figure = Figure(figsize=(2.7 * len(folders), 4.8), layout='constrained')
    for folder, (upper, lower) in zip(folders, figure.subplots(2, len(folders), sharey='row', squeeze=False).T):
        summary = json.loads((folder / 'summary.json').read_text())
        upper.stairs(summary['score_gap_counts'], GAP_BINS, fill=True)
        upper.set(xlabel='score gap', ylabel='objects')
        upper.set_title(folder.name, fontsize='medium')
        names = (WITHOUT, WITH)
        bars = lower.bar(names, [100 * summary[name]['coco/bbox_mAP'] for name in names], color=['C0', 'C7'])
        lower.bar_label(bars, fmt='%.1f', label_type='center', color='white')
        lower.set(ylabel='box AP')
    figure.savefig(plot)
