"""A live ring of 120 hydrophones, with beams."""

import tempfile
from pathlib import Path

from hydrotone.stream.inputs.sources.simulated import write_demo_array
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.live import watch

_LINES_HZ = (62, 124, 186, 248, 310, 415, 587, 733, 851, 961)


def run(out: Path, quick: bool) -> list[Table]:
    channels, seconds = (8, 3) if quick else (120, 300)
    with tempfile.TemporaryDirectory(dir=out) as folder:
        write_demo_array(array := Path(folder, "array.csv"), channels)
        title = f"Live: a ring of {channels} hydrophones at 48 kHz"
        return watch(title, Path(folder), channels, _LINES_HZ, seconds, "--array", array)
