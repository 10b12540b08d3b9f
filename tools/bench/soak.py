"""Hours of simulated ships at --speed max through the real nodes: nothing lost, and flat memory."""

import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydrotone.stream import subscribe
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.offline import repeated_traffic
from hydrotone.tools.bench.parts.system import free_address, nodes_of, running

_HOUR_S = 3600


def run(out: Path, quick: bool) -> list[Table]:
    hour_s, settled_s = (10, 5) if quick else (_HOUR_S, 600)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        files = repeated_traffic(Path(scratch), hour_s, 100)  # more than is played, so that the nodes stay up
        one = "run", *files, "--join", "sequence", "--out", Path(scratch, "one")
        array = "demo", "--no-browser", "--out", Path(scratch, "array")
        return [
            *_soak("one hydrophone", one, settled_s, (1 if quick else 6) * hour_s),
            *_soak("the demo's 8 hydrophones, with beams", array, settled_s, 2 * hour_s),
        ]


def _soak(name: str, command: Sequence[object], settled_s: int, total_s: int) -> list[Table]:
    endpoint = f"tcp://{free_address()}"
    received: Counter[str] = Counter()
    missing: Counter[str] = Counter()
    memory_mb: list[dict[str, float]] = []  # once a second, from `settled_s` on
    status: dict[str, Any] = {}
    places = "--publish", endpoint, "--http", free_address()
    with running(*command, "--speed", "max", "--wait-for", 1, *places) as supervisor:
        began = time.monotonic()
        for message in subscribe(endpoint, timeout=60):
            kind = message["kind"]
            if kind != "status":
                missing[kind] = message["seq"] - received[kind]
                received[kind] += 1
                continue
            status = message
            if status["analysed_s"] >= settled_s:
                processes = {"supervisor": supervisor} | nodes_of(supervisor)
                memory_mb.append({node: each.memory_info().rss / 1e6 for node, each in processes.items()})
            if status["analysed_s"] >= total_s:
                break
        else:
            raise OSError("the soak fell silent: see the log above")
        elapsed_s = time.monotonic() - began
    totals = [
        status["analysed_s"],
        status["analysed_s"] / elapsed_s,
        received.total(),
        missing.total(),
        status["gap_s"],
        sum(status["shed"].values()),
        sum(node["restarts"] for node in status["nodes"].values()),
    ]
    header = ["Audio, s", "Times real time", "Messages", "Missing", "Gaps, s", "Shed", "Restarts"]
    return [Table(f"Soak of {name}, at the default settings", header, [totals]), _growth(memory_mb, settled_s)]


def _growth(memory_mb: list[dict[str, float]], settled_s: int) -> Table:
    rows: list[list[str | float]] = []
    for node, first in memory_mb[0].items():
        sizes = [sample.get(node, 0) for sample in memory_mb]
        rows.append([node, first, *(100 * (mb / first - 1) for mb in (sizes[len(sizes) // 2], sizes[-1], max(sizes)))])
    header = ["Process", f"MB at {settled_s} s", "Growth half way, %", "At the end, %", "At the peak, %"]
    return Table("Its resident memory", header, rows)
