"""Long inputs: the time and memory of `analyze`, and the size of the store."""

import tempfile
from contextlib import closing
from pathlib import Path

from hydrotone.algorithms.simulate import Line, Propeller, Sea, Ship, ring_array
from hydrotone.stream.inputs.sources.memory import MemorySource
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.pipeline import process
from hydrotone.stream.store.digest import Batch, Digest
from hydrotone.stream.store.folder import DAY_S, day_files, size_bytes
from hydrotone.stream.store.writer import Writer
from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.offline import measure_analyze, repeated_traffic, write_array

_HOUR_S = 3600
_TRACKS = 20
_SETTLED_S = 40  # the lines are found by then, and the longest rows begin there


def run(out: Path, quick: bool) -> list[Table]:
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        return [growth(Path(scratch), 10 if quick else _HOUR_S), store_size(Path(scratch), 10 if quick else 400)]


def growth(scratch: Path, file_s: int) -> Table:
    files = repeated_traffic(scratch, file_s, 10)
    common = ("--out", scratch / "results", "--join", "sequence")
    measure_analyze(files[0], *common, "--to", 5)  # compiles, if need be
    rows = []
    for count in (1, 10):
        seconds, peak_mb = measure_analyze(*files[:count], *common)
        rows.append([count * file_s / _HOUR_S, seconds, count * file_s / seconds, peak_mb])
    header = ("Hours of audio", "Seconds", "Times real time", "Peak MB")
    return Table("One channel at the default settings, from start to exit", header, rows)


def store_size(scratch: Path, seconds: int) -> Table:
    """Stored twice a second, as in a live run, at each of the row lengths that such a run passes through."""
    rate, positions = 16_000, ring_array(4)
    array = write_array(scratch / "array.csv", positions)
    ship = Ship(tuple(Line(47.3 * order, 25.0) for order in range(1, _TRACKS + 1)), Propeller(3.0, 4))
    settings = Settings(rate=rate, array=array, start="2024-06-01T00:00:00Z")
    source = MemorySource(Sea(rate, positions, [ship]).read((_SETTLED_S + seconds) * rate), settings)
    digests = {age_s: Digest(settings, age_s) for age_s in (300, _HOUR_S, DAY_S)}
    batches: dict[int, list[Batch]] = {age_s: [] for age_s in digests}
    for message in process(source, settings):
        if message.kind in digests[DAY_S].takes and _SETTLED_S <= message.end_s < _SETTLED_S + seconds:
            for age_s, digest in digests.items():
                digest.add(message)
                if message.kind == "bearings":  # twice a second
                    batches[age_s] += digest.take()

    rows: list[list[str | float]] = []
    for age, (age_s, written) in zip(("5 min to 1 h", "1 to 6 h", "over 6 h"), batches.items(), strict=True):
        folder = scratch / f"store{age_s}"
        with closing(Writer(folder, settings, source)) as writer:
            for batch in written:
                writer.write(batch)
        mb_a_second = sum(map(size_bytes, day_files(folder).values())) / 1e6 / seconds
        tracks = sum(len(batch.detections) for batch in written) / seconds
        rows.append([age, tracks, mb_a_second * _HOUR_S, mb_a_second * DAY_S])
    header = ("Age of the run", "Tracks", "MB an hour", "MB a day")
    return Table(f"The store at the default settings with an array, scaled up from {seconds} s", header, rows)
