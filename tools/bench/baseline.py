"""`analyze` against a plain FFT detector, in CPU time, with both in turn in one process."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from hydrotone.stream import analyze
from hydrotone.tools.bench.parts.harness import Table, median_seconds
from hydrotone.tools.bench.parts.offline import write_traffic
from hydrotone.tools.bench.parts.scipy_detector import find_lines

_RATE = 48_000


def run(out: Path, quick: bool) -> list[Table]:
    audio_s = 10 if quick else 120
    with tempfile.TemporaryDirectory(dir=out) as scratch, threadpool_limits(1):
        path = write_traffic(Path(scratch, "traffic.wav"), audio_s, _RATE)
        jobs: dict[str, Callable[[], object]] = {
            "SciPy's FFT detector": partial(find_lines, path),
            "`analyze` without RTFM and DEMON": partial(analyze, path, cores=1, rtfm=False, demon=False),
            "`analyze` with every lane": partial(analyze, path, cores=1),
        }
        seconds = median_seconds(*jobs.values(), rounds=1 if quick else 3, clock=time.process_time)
    rows = [(work, taken, audio_s / taken, taken / seconds[0]) for work, taken in zip(jobs, seconds, strict=True)]
    header = ("Work", "CPU seconds", "Times real time", "Over the baseline")
    return [Table(f"{audio_s} s of simulated ships on one channel at 48 kHz, at the default band", header, rows)]
