"""The whole band of a sound card, live."""

import tempfile
from pathlib import Path

from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.live import watch

_LINES_HZ = [50 + 2 * number**2 for number in range(5, 100, 2)]  # as at sea, they thin out toward the top


def run(out: Path, quick: bool) -> list[Table]:
    top_hz, seconds = (2000, 3) if quick else (20_000, 600)
    with tempfile.TemporaryDirectory(dir=out) as folder:
        title = f"Live: one channel at 48 kHz with `--band 0:{top_hz}`"
        return watch(title, Path(folder), 1, _LINES_HZ, seconds, "--band", f"0:{top_hz}")
