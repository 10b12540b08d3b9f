"""`analyze` of 32 channels against one, in CPU time, with all in turn in one process."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from hydrotone.algorithms.simulate import ring_array
from hydrotone.algorithms.simulate.plane_waves import line_array
from hydrotone.stream import analyze
from hydrotone.tools.bench.parts.harness import Table, median_seconds
from hydrotone.tools.bench.parts.offline import write_array, write_traffic

_RATE = 48_000


def run(out: Path, quick: bool) -> list[Table]:
    audio_s, count = (10, 4) if quick else (120, 32)
    with tempfile.TemporaryDirectory(dir=out) as scratch, threadpool_limits(1):
        one = write_traffic(Path(scratch, "one.wav"), audio_s, _RATE)
        jobs: dict[str, Callable[[], object]] = {"One channel": partial(analyze, one, cores=1)}
        for shape, positions in (("line", line_array(count)), ("ring", ring_array(count))):
            path = write_traffic(Path(scratch, f"{shape}.wav"), audio_s, _RATE, positions)
            array = write_array(path.with_suffix(".csv"), positions)
            jobs[f"A {shape} of {count}, with beams"] = partial(analyze, path, cores=1, array=array)
        jobs[f"{count} channels without an array file"] = partial(analyze, path, cores=1)
        seconds = median_seconds(*jobs.values(), rounds=1 if quick else 3, clock=time.process_time)
    rows = [(work, taken, audio_s / taken, taken / seconds[0]) for work, taken in zip(jobs, seconds, strict=True)]
    header = ("Input", "CPU seconds", "Times real time", "Over one channel")
    return [Table(f"{audio_s} s of simulated ships at 48 kHz, with every lane", header, rows)]
