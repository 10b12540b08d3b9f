"""A live feed at 48 kHz through every lane, the store and the display: its latency, and what each process takes."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream import subscribe
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.system import feeding, free_address, nodes_of, running

RATE = 48_000
_CLIP_S = 10


def watch(
    title: str, folder: Path, channels: int, lines_hz: Sequence[int], seconds: float, *flags: object
) -> list[Table]:
    endpoint = f"tcp://{free_address()}"
    noise = 0.05 * np.random.default_rng(0).standard_normal((_CLIP_S * RATE, channels), np.float32)
    with feeding(_lines(lines_hz), RATE, noise) as feed:
        places = ["--publish", endpoint, "--http", free_address(), "--out", folder / "store"]
        samples = ["--rate", RATE, "--input-channels", channels, *flags]
        with running("run", feed, *samples, *places) as supervisor:
            next(subscribe(endpoint, "tonals", timeout=600))
            processes = {"supervisor": supervisor} | nodes_of(supervisor)
            cpu_before_s = {name: _cpu_s(process) for name, process in processes.items()}
            latencies_s, status = _listen(endpoint, seconds)
            usage = [
                (name, 100 * (_cpu_s(process) - cpu_before_s[name]) / seconds, _memory_mb(process))
                for name, process in processes.items()
            ]
    usage.append(("all", sum(cpu for _, cpu, _ in usage), sum(memory for _, _, memory in usage)))
    percentiles_ms = (1000 * np.percentile(latencies_s, [50, 95, 99, 100])).tolist()
    delay_s = status["filter_delay_s"]
    return [
        Table(
            f"{title}, for {seconds} s. Latency is from capture to a subscriber, without the filters' {delay_s:.3f} s",
            ["Windows", "Shed", "Gaps, s", "Median, ms", "95 %, ms", "99 %, ms", "Longest, ms"],
            [[len(latencies_s), sum(status["shed"].values()), status["gap_s"], *percentiles_ms]],
        ),
        Table("Live: each process", ["Process", "CPU, % of a core", "Memory, MB"], usage),
    ]


def _lines(lines_hz: Sequence[int]) -> RealArray:
    """One second, of one channel."""
    sines = np.sin(2 * np.pi / RATE * np.outer(np.arange(RATE), lines_hz))
    return np.asarray(0.003 * sines.sum(axis=1, keepdims=True), np.float32)


def _listen(endpoint: str, seconds: float) -> tuple[list[float], dict[str, Any]]:
    latencies_s, until = [], time.monotonic() + seconds
    for message in subscribe(endpoint, ["tonals", "status"], timeout=30):
        if message["kind"] == "tonals":
            latencies_s.append(time.time() - message["captured"])
        elif time.monotonic() > until:
            return latencies_s, message
    raise OSError("the feed fell silent: see the log above")


def _cpu_s(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def _memory_mb(process: psutil.Process) -> float:
    """Proportional set size where the system has it, so that shared libraries count once in the total."""
    memory = process.memory_full_info()
    return float(getattr(memory, "pss", memory.rss)) / 1e6
