import click

from afplugins_cli import stack


def report_stack() -> None:
    versions, fault = stack.examine()
    for package, version in versions.items():
        click.echo(f'ok  {package} {version}'.rstrip())
    if fault:
        raise click.ClickException(f'{fault.package}: {fault.cause}\nTo mend it, run: {fault.remedy}')


@click.command()
def doctor() -> None:
    """Check the stack and say how to mend each fault."""
    report_stack()
