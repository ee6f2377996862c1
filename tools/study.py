"""Measurements that need trained models, and the plots of the docs."""

import warnings

import click
from mmengine.logging import MMLogger
from mmengine.registry import init_default_scope

from studies import folders, latency, onenet, runtimes, saccade, zoo

COMMANDS = [
    saccade.k_max,
    saccade.attention,
    saccade.memory,
    latency.latency,
    runtimes.runtimes,
    onenet.score_gaps,
    zoo.zoo,
    folders.folders,
]


@click.group(commands=COMMANDS, help=__doc__)
def main() -> None:
    warnings.simplefilter('ignore')
    init_default_scope('mmdet')
    MMLogger.get_instance('study', log_level='ERROR')


if __name__ == '__main__':
    main()
