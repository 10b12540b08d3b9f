"""Six hours of simulated ships at --speed max through the real nodes: nothing lost, and flat memory."""

import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from hydrotone.stream import subscribe
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.system import free_address, nodes_of, running


def run(out: Path, quick: bool) -> list[Table]:
    settled_s, total_s = (5, 15) if quick else (600, 6 * 3600)
    endpoint = f"tcp://{free_address()}"
    received: Counter[str] = Counter()
    missing: Counter[str] = Counter()
    memory_mb: list[dict[str, float]] = []  # once a second, from `settled_s` on
    status: dict[str, Any] = {}
    with tempfile.TemporaryDirectory(dir=out) as store:
        places = ["--publish", endpoint, "--http", free_address(), "--out", store]
        with running("demo", "--speed", "max", "--wait-for", 1, "--no-browser", *places) as supervisor:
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
                    memory_mb.append({name: each.memory_info().rss / 1e6 for name, each in processes.items()})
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
    peak_mb = {name: max(sample.get(name, 0) for sample in memory_mb) for name in memory_mb[0]}
    growth = [
        (name, first, 100 * (memory_mb[-1].get(name, 0) / first - 1), 100 * (peak_mb[name] / first - 1))
        for name, first in memory_mb[0].items()
    ]
    growth_header = ["Process", f"MB at {settled_s} s", "Growth at the end, %", "Growth at the peak, %"]
    return [
        Table("Soak: the demo's 8 channels at 16 kHz, with every node and the default settings", header, [totals]),
        Table("Soak: resident memory", growth_header, growth),
    ]
