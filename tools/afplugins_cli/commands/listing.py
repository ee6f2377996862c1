import click

from afplugins_cli.catalog import MODELS
from afplugins_cli.guard import require_stack


@click.command('list')
def list_models() -> None:
    """Show the models, one a line."""
    require_stack()
    width = max(map(len, MODELS))
    for name, model in MODELS.items():
        click.echo(f'{name:{width}}  {model.summary}{"; no NMS" * model.nms_free}')
