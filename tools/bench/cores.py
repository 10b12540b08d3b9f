"""`analyze` of a long file as a user gives it, against the same on one core."""

import tempfile
from pathlib import Path

from hydrotone.stream.stages.ahead import usable_cores
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.offline import measure_analyze, write_traffic


def run(out: Path, quick: bool) -> list[Table]:
    audio_s = 10 if quick else 1800
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        common = (write_traffic(Path(scratch, "traffic.wav"), audio_s, 48_000), "--out", Path(scratch, "results"))
        measure_analyze(*common, "--to", 10)  # compiles, if need be
        one, every = measure_analyze(*common, "--cores", 1), measure_analyze(*common)
    rows = [
        (cores, seconds, audio_s / seconds, one[0] / seconds, peak_mb)
        for cores, (seconds, peak_mb) in ((1, one), (usable_cores(), every))
    ]
    header = ("Cores", "Seconds", "Times real time", "Times one core", "Peak MB")
    return [Table(f"{audio_s:,} s of one channel at 48 kHz at the default settings, from start to exit", header, rows)]
