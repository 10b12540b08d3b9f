"""`analyze --workers`: two workers against one."""

import tempfile
from pathlib import Path

from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.offline import measure_analyze, write_traffic


def run(out: Path, quick: bool) -> list[Table]:
    audio_s = 20 if quick else 3600
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        common = (write_traffic(Path(scratch, "traffic.wav"), audio_s), "--out", Path(scratch, "results"))
        measure_analyze(*common, "--to", 5)  # compiles, if need be
        ways = {"--cores 1": ("--cores", 1), "--workers 1": ("--workers", 1), "--workers 2": ("--workers", 2)}
        seconds = {way: measure_analyze(*common, *flags)[0] for way, flags in ways.items()}
    rows: list[list[str | float]] = [
        [way, taken, audio_s / taken, seconds["--workers 1"] / taken] for way, taken in seconds.items()
    ]
    header = ("Way", "Seconds", "Times real time", "Times one worker")
    return [Table(f"{audio_s:,} s of one channel at the default settings, from start to exit", header, rows)]
