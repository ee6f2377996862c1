"""`train` and `test` are mmdet's scripts, with their flags and their --help."""

import click

from afplugins_cli.guard import require_stack
from afplugins_cli.mmdet_tools import run_mmdet_tool


def _handover(name: str, summary: str) -> click.Command:
    @click.command(name, help=summary, add_help_option=False, context_settings=dict(ignore_unknown_options=True))
    @click.argument('arguments', nargs=-1, type=click.UNPROCESSED)
    def command(arguments: tuple[str, ...]) -> None:
        require_stack()
        run_mmdet_tool(name, arguments)

    return command


train = _handover('train', "Train CONFIG with mmdet's train.py.")
test = _handover('test', "Score CONFIG CHECKPOINT with mmdet's test.py.")
