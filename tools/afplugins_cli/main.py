import warnings

import click

from afplugins_cli.commands import (
    analyze,
    convert,
    demo,
    doctor,
    export,
    handover,
    listing,
    new,
    predict,
    retrofit,
    setup,
)

COMMANDS = [
    setup.setup,
    doctor.doctor,
    demo.demo,
    listing.list_models,
    new.new,
    handover.train,
    handover.test,
    predict.predict,
    analyze.analyze,
    retrofit.retrofit,
    export.export,
    convert.convert,
]


@click.group(commands=COMMANDS, context_settings=dict(help_option_names=['-h', '--help']))
def main() -> None:
    """Anchor-free and NMS-free detectors for MMDetection."""
    # mmengine and mmdet cause these in every run, and users can do nothing about them.
    warnings.filterwarnings('ignore', 'pkg_resources is deprecated|torch.meshgrid: in an upcoming release')
