"""How long a large folder takes to open: finding the files, reading their headers and laying them out in time."""

import io
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile

from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.settings import Settings
from hydrotone.tools.bench.parts.harness import Table

_RATE, _FILE_S = 1000, 10
_NAMES = {"WAV": "rec_%Y%m%d_%H%M%S.wav", "FLAC": "rec_%Y%m%d_%H%M%S.flac"}


def run(out: Path, quick: bool) -> list[Table]:
    count = 200 if quick else 20_000
    rows: list[list[str | float]] = []
    for kind, name in _NAMES.items():
        content = io.BytesIO()
        soundfile.write(content, np.random.default_rng(0).normal(0, 0.01, _RATE * _FILE_S), _RATE, format=kind)
        with tempfile.TemporaryDirectory(dir=out) as scratch:
            for number in range(count):
                start = datetime(2024, 6, 1, tzinfo=UTC) + timedelta(seconds=number * _FILE_S)
                Path(scratch, start.strftime(name)).write_bytes(content.getvalue())
            seconds = min(_listing_s(scratch) for _ in range(3))
        rows.append([kind, seconds, 1e6 * seconds / count])
    header = ("Format", "CPU seconds", "Microseconds a file")
    return [Table(f"Listing {count:,} dated files that the system has cached, best of three", header, rows)]


def _listing_s(folder: str) -> float:
    began = time.process_time()
    FileSource(Settings(source=(folder,))).describe()
    return time.process_time() - began
