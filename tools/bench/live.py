"""A live feed of 120 channels at 48 kHz through every lane, the store and the display."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream import subscribe
from hydrotone.stream.inputs.sources.simulated import write_demo_array
from hydrotone.tools.bench._system import feeding, free_address, nodes_of, running
from hydrotone.tools.bench.harness import Table

RATE = 48_000
LINES_HZ = (62, 124, 186, 248, 310, 415, 587, 733, 851, 961)
CLIP_S = 10


def run(out: Path, quick: bool) -> list[Table]:
    channels, seconds = (8, 3) if quick else (120, 150)
    endpoint = f"tcp://{free_address()}"
    with tempfile.TemporaryDirectory(dir=out) as folder, feeding(_clip(channels), RATE, shuffled=True) as feed:
        write_demo_array(Path(folder, "array.csv"), channels)
        places = ["--publish", endpoint, "--http", free_address(), "--out", Path(folder, "store")]
        samples = ["--rate", RATE, "--input-channels", channels, "--array", Path(folder, "array.csv")]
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
    title = f"Live: {channels} channels at 48 kHz with --array, for {seconds} s"
    return [
        Table(
            f"{title}. Latency is from capture to a subscriber, without the filters' {status['filter_delay_s']:.3f} s",
            ["Windows", "Shed", "Gaps, s", "Median, ms", "95 %, ms", "99 %, ms", "Longest, ms"],
            [[len(latencies_s), sum(status["shed"].values()), status["gap_s"], *percentiles_ms]],
        ),
        Table("Live: each process", ["Process", "CPU, % of a core", "Memory, MB"], usage),
    ]


def _clip(channels: int) -> RealArray:
    time_s = np.arange(CLIP_S * RATE) / RATE
    lines = 0.02 * np.sin(2 * np.pi * np.outer(time_s, LINES_HZ)).sum(axis=1, keepdims=True)
    audio = np.random.default_rng(0).standard_normal((len(time_s), channels), np.float32)
    audio += lines
    audio *= 0.05
    return audio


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
