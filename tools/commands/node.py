import click

from hydrotone.stream.settings import Settings
from hydrotone.tools.options import settings_options


@click.command("node")
@click.argument("kind")
@click.argument("source", nargs=-1)
@settings_options(Settings)
def command(settings: Settings, kind: str) -> None:
    """Run one node, for systemd, a container or another host.

    KIND is source, bus, tonals, demon, rtfm, recorder, display, or the node of a stage in --stages.
    Give all the nodes of a stream the same --config, with its source. They may start in any order.
    """
    from hydrotone.stream.settings.source import source_kind
    from hydrotone.tools.live.launch import run_node

    if kind not in ("bus", "display"):
        source_kind(settings)  # every other node must know whether the input can wait
    run_node(settings, kind)
