"""Results in a terminal: a live table, or lines of JSON."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import click
from pydantic_core import to_json
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

Map = dict[str, Any]

SILENT_S = 3.0
HOLD_S = 2.5  # a faint line comes and goes between strides, and its row must not flicker
MOST_HELD = 1000
COLUMNS = {
    "Track": ("track", "d"),
    "Hz": ("frequency_hz", ".2f"),
    "Level dB": ("level_db", ".1f"),
    "dB re 1 uPa": ("level_db_re_1upa", ".1f"),
    "SNR dB": ("snr_db", ".1f"),
    "Age s": ("age_s", ".0f"),
    "Method": ("method", "s"),
    "Fundamental": ("fundamental_hz", ".2f"),
    "Bearing": ("bearing_deg", ".0f"),
    "Elevation": ("elevation_deg", ".0f"),
}


def print_json(messages: Iterable[Map]) -> None:
    for message in messages:
        click.echo(to_json(message, fallback=lambda array: array.tolist(), inf_nan_mode="null", bytes_mode="base64"))


@dataclass
class StreamView:
    name: str
    heard: float = 0.0
    status: Map = field(default_factory=dict)
    run: str = ""
    tonals: deque[Map] = field(default_factory=lambda: deque(maxlen=MOST_HELD))  # of the last HOLD_S
    passages: deque[str] = field(default_factory=lambda: deque(maxlen=3))

    def add(self, message: Map) -> None:
        self.heard = time.monotonic()
        if message["run"] != self.run:  # times and numbers start again
            self.run, self.status = message["run"], {}
            self.tonals.clear()
            self.passages.clear()
        if message["kind"] == "status":
            self.status = message
        elif message["kind"] == "tonals":
            while self.tonals and self.tonals[0]["end_s"] < message["end_s"] - HOLD_S:
                self.tonals.popleft()
            self.tonals.append(message)
        elif message.get("event") == "vessel_start":
            self.passages.append(f"Vessel {message.get('vessel')} came at {message['start_s']:.0f} s")
        elif message.get("event") == "vessel_end":
            self.passages.append(f"Vessel {message.get('vessel')} was last heard at {message['end_s']:.0f} s")

    def render(self, most_rows: int | None) -> Iterator[RenderableType]:
        status, tonals = self.status, list(self.tonals)
        state, silent_s = status.get("state", "running"), time.monotonic() - self.heard
        if silent_s > SILENT_S and state != "ended":
            state = f"NO MESSAGES for {silent_s:.0f} s"
        heading = f"{self.name}: {state}, at {(tonals[-1] if tonals else status).get('end_s', 0):.1f} s"
        if status.get("latency_s") is not None:
            heading += f", latency {1000 * status['latency_s']:.0f} ms"
        yield Text(heading, "bold green" if state == "running" else "bold red")
        yield from (Text(trouble, "yellow") for trouble in _troubles(status))
        yield from map(Text, list(self.passages))
        if state == "ended" and tonals:
            yield Text("At the end:")
        elif state != "running":  # old lines must not pass for present ones
            return
        lines = {line["track"]: line for message in tonals for line in message["lines"]}
        yield _lines_table(list(lines.values()), most_rows)


def show_table(messages: Iterable[Map], endpoint: str) -> None:
    """Redraw in place on a terminal; elsewhere print a table each second. Returns when the messages end."""
    console, views = Console(), dict[str, StreamView]()

    def follow() -> None:
        for message in messages:
            views.setdefault(message["stream"], StreamView(message["stream"])).add(message)

    def render() -> RenderableType:
        most_rows = max(3, console.height // max(1, len(views)) - 9) if console.is_terminal else None
        try:
            parts = [part for view in list(views.values()) for part in view.render(most_rows)]
        except (AttributeError, LookupError, TypeError, ValueError):
            return Text(f"The last message from {endpoint} is malformed", "bold red")
        return Group(*parts) if parts else Text(f"Waiting for {endpoint}. Is it running, and does it need --key?")

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    with Live(console=console, auto_refresh=False) as live:
        while follower.is_alive():
            time.sleep(0.25 if console.is_terminal else 1)
            (live.update if console.is_terminal else console.print)(render())
            live.refresh()


def _troubles(status: Map) -> Iterator[str]:
    if status.get("gaps"):
        yield f"Missed {status['gap_s']:.1f} s in {status['gaps']} gaps"
    for node, count in status.get("shed", {}).items():
        yield f"Overloaded: {node} skipped {count}"
    for name, node in status.get("nodes", {}).items():
        if node["state"] == "down" or node["restarts"]:
            yield f"Node {name} is {node['state']}, after {node['restarts']} restarts"
    if flagged := [f"{each['channel']} {each['flag']}" for each in status.get("channels", []) if each["flag"]]:
        yield f"Channels: {', '.join(flagged)}"
    yield from status.get("warnings", [])


def _lines_table(lines: list[Map], most_rows: int | None) -> RenderableType:
    if not lines:
        return Text("No lines")
    shown = sorted(lines, key=lambda line: -line["snr_db"])[:most_rows]
    columns = {name: how for name, how in COLUMNS.items() if any(line.get(how[0]) is not None for line in shown)}
    table = Table(box=None, caption=f"and {len(lines) - len(shown)} weaker lines" if len(shown) < len(lines) else None)
    for name in columns:
        table.add_column(name, justify="right")
    for line in sorted(shown, key=lambda line: line["frequency_hz"]):
        table.add_row(*(Text("" if line.get(key) is None else format(line[key], how)) for key, how in columns.values()))
    return table
