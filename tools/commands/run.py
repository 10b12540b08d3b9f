import click

from hydrotone.stream.settings import Settings
from hydrotone.tools.options import settings_options


@click.command("run")
@click.argument("source", nargs=-1)
@settings_options(Settings)
def command(settings: Settings) -> None:
    """Analyse SOURCE live: publish the results, serve the display, and store them.

    SOURCE is files or a folder to replay, device:NAME, - for standard input, or tcp://HOST:PORT.
    """
    from hydrotone.stream.settings.source import source_kind
    from hydrotone.tools.live.launch import run_stream

    source_kind(settings)
    run_stream(settings)
