from pathlib import Path

import click

from hydrotone.stream.core.endpoints import DEFAULT_ENDPOINT


@click.command("monitor")
@click.argument("endpoint", default=DEFAULT_ENDPOINT)
@click.option("--json", "as_json", is_flag=True, help="Print each message as a line of JSON.")
@click.option("--kinds", help="With --json: the kinds to print.  [default: tonals,events,status]")
@click.option("--name", help="Show only the stream of this name.")
@click.option("--timeout", type=click.FloatRange(0, 1e6), help="Fail after this many seconds without a message.")
@click.option("--key", type=click.Path(path_type=Path), help="Your .key_secret file, for CURVE.")
@click.option("--server-key", type=click.Path(path_type=Path), help="By default server.key beside --key.")
def command(
    endpoint: str,
    as_json: bool,
    kinds: str | None,
    name: str | None,
    timeout: float | None,
    key: Path | None,
    server_key: Path | None,
) -> None:
    """Show the lines and the health of a running stream, as a live table."""
    from hydrotone.stream.core.errors import UserError
    from hydrotone.stream.subscriber import subscribe
    from hydrotone.tools.live import monitor

    wanted = kinds.replace(",", " ").split() if kinds and as_json else ["tonals", "events", "status"]
    messages = subscribe(endpoint, wanted, name, timeout, key, server_key)
    if as_json:
        monitor.print_json(messages)
    else:
        monitor.show_table(messages, endpoint)
    raise UserError(f"nothing came from {endpoint} for {timeout:g} s: is it running, and does it need --key?")
