import click

from hydrotone.tools.reference.commands import page

click.echo(page(), nl=False)
