"""Reads stored results for a display. The cost follows what is shown, not the length of the span."""

import json
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from hydrotone.stream.core.lines import DETECTION_COLUMNS, Detection
from hydrotone.stream.store.folder import day_files, with_journals
from hydrotone.stream.store.queries import OF_RUN, ROW_COLUMNS, query, unpacked
from hydrotone.stream.store.reader import Store
from hydrotone.stream.store.rows import Record
from hydrotone.stream.store.waterfalls import PackedRow, Row

EXTENT = np.dtype([(name, "f8") for name in ("track", "start_s", "end_s", "low_hz", "high_hz")])

_OF_KIND = f"FROM waterfalls WHERE {OF_RUN} AND kind = ?2 AND beam = ?5"
_ROWS = f"""
SELECT {", ".join(ROW_COLUMNS)} {_OF_KIND} AND slot_s IN (
    SELECT (SELECT min(slot_s) {_OF_KIND} AND slot_s >= value) FROM json_each(?3)
    UNION SELECT max(slot_s) {_OF_KIND} AND slot_s < ?4
)"""
_LAST_ROW = f"""
SELECT {", ".join(ROW_COLUMNS)} FROM waterfalls
WHERE rowid = (SELECT max(rowid) FROM waterfalls WHERE {OF_RUN} AND kind = ?2 AND (beam > 0) = ?3)"""
# SQLite takes the other columns from the row that holds the maximum.
_DETECTIONS = f"""
SELECT {", ".join(DETECTION_COLUMNS).replace("end_s", "max(end_s)")} FROM json_each(?2) CROSS JOIN detections
WHERE {OF_RUN} AND end_s > value - ?3 AND end_s <= value GROUP BY key, track"""
# Detections are in order of time, so the search for one track's is held to that track's span.
_END_OF_TRACK = f"""
SELECT {", ".join(f"found.{name}" for name in DETECTION_COLUMNS)} FROM tracks CROSS JOIN detections AS found
WHERE tracks.{OF_RUN} AND tracks.track IN (SELECT value FROM json_each(?2))
AND found.run_id = tracks.run_id AND found.track = tracks.track AND found.end_s = (
    SELECT end_s FROM detections WHERE run_id = tracks.run_id AND track = tracks.track
    AND end_s BETWEEN tracks.start_s AND min(tracks.end_s, ?3) ORDER BY end_s {{}} LIMIT 1
)"""
_EXTENTS = f"SELECT {', '.join(EXTENT.names or ())} FROM tracks WHERE {OF_RUN}"
_RECORDS = f"FROM records WHERE {OF_RUN} AND kind = ?2"
_RECORD = f"SELECT start_s, end_s, cells {_RECORDS} AND end_s <= ?3 ORDER BY end_s DESC LIMIT 1"
_RECORDS_AT = f"""
SELECT start_s, end_s, cells {_RECORDS}
AND end_s IN (SELECT (SELECT max(end_s) {_RECORDS} AND end_s <= value) FROM json_each(?3)) ORDER BY end_s"""
_OVERLAP_S = 60.0  # a row may be filed this far outside its file's span
_SLACK_S = 1e-6


class SampledStore(Store):
    """It remembers which file holds which span, until `refresh`."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        super().__init__(folder)
        self._stamps: dict[Path, Hashable] = {}
        self._parts: dict[str, list[tuple[float, float, Path]]] = {}
        self._extents: dict[tuple[str, Path], NDArray[np.void]] = {}
        self.refresh()

    def refresh(self) -> None:
        stamps = {path: stamp_of(path) for path in day_files(self.folder).values()}
        same = {path for path, stamp in stamps.items() if stamp == self._stamps.get(path)}
        parts = defaultdict(list)
        for run, spans in self._parts.items():
            parts[run] = [span for span in spans if span[2] in same]
        for path in stamps.keys() - same:
            for run, start_s, end_s in query(path, "SELECT run, start_s, end_s FROM runs"):
                parts[run].append((start_s, end_s, path))
        self._parts = {run: sorted(spans, key=lambda span: span[1]) for run, spans in parts.items() if spans}
        self._extents = {key: extents for key, extents in self._extents.items() if key[1] in same}
        self._stamps = stamps

    def stamps(self, run: str | None = None, start_s: float = -math.inf, end_s: float = math.inf) -> tuple[Any, ...]:
        """One for each file that holds part of the span, oldest first. Each changes whenever its file does."""
        return tuple(map(self._stamps.get, self._stamps if run is None else self._files(run, start_s, end_s)))

    def holes(self, run: str) -> list[tuple[float, float]]:
        """The times between one file and the next: gaps, and days that have been taken away."""
        return [(one[1], other[0]) for one, other in pairwise(self._spans(run)) if other[0] > one[1] + _OVERLAP_S]

    def rows_at(self, run: str, kind: str, times_s: Sequence[float], beam: int = 0) -> list[Row]:
        """The first row from each of these rising times on, and the row before them all; each once, in order."""
        found = self._over(run, times_s[0], times_s[-1], _ROWS, kind, json.dumps(times_s), times_s[0], beam)
        rows = {PackedRow._make(row[:-1]).slot_s: row for row in found}
        return [unpacked(row) for _, row in sorted(rows.items())]

    def row_near(self, run: str, kind: str, time_s: float, beam: int = 0) -> Row | None:
        """The last row that had begun by that time or, failing that, the next."""
        rows = self.rows_at(run, kind, [time_s], beam)
        return next((row for row in reversed(rows) if row.slot_s < time_s), rows[0] if rows else None)

    def last_row(self, run: str, kind: str, of_a_beam: bool = False) -> Row | None:
        rows = (row for path in reversed(self._paths(run)) for row in query(path, _LAST_ROW, run, kind, of_a_beam))
        return next(map(unpacked, rows), None)

    def record_before(self, run: str, kind: str, time_s: float) -> Record | None:
        """The last row of a table up to that time, if it lies in the last two files."""
        paths = [path for start_s, _, path in self._spans(run) if start_s <= time_s]
        rows = (row for path in reversed(paths[-2:]) for row in list(query(path, _RECORD, run, kind, time_s)))
        return next((Record(kind, start_s, end_s, json.loads(cells)) for start_s, end_s, cells in rows), None)

    def records_at(self, run: str, kind: str, times_s: Sequence[float]) -> list[Record]:
        """The rows of a table's last message up to each of these rising times."""
        found = self._over(run, times_s[0], times_s[-1], _RECORDS_AT, kind, json.dumps(times_s))
        return [Record(kind, start_s, end_s, json.loads(cells)) for start_s, end_s, cells in found]

    def detections_at(self, run: str, times_s: Sequence[float], within_s: float) -> list[Detection]:
        """Each track's last detection in the `within_s` up to each of these rising times, in order."""
        found = self._over(run, times_s[0] - within_s, times_s[-1], _DETECTIONS, json.dumps(times_s), within_s)
        return sorted(map(_detection, set(found)), key=lambda row: (row.end_s, row.track))

    def track_extents(self, run: str) -> NDArray[np.void]:
        """An EXTENT record for every track, by number."""
        parts = np.concatenate([np.empty(0, EXTENT), *(self._extents_in(run, path) for path in self._paths(run))])
        parts = parts[np.argsort(parts["track"], kind="stable")]
        firsts = np.flatnonzero(np.diff(parts["track"], prepend=-np.inf))
        extents = parts[firsts]
        for name, join in ("end_s", np.maximum), ("low_hz", np.minimum), ("high_hz", np.maximum):
            extents[name] = join.reduceat(parts[name], firsts) if len(parts) else ()
        return np.asarray(extents)

    def track_ends(
        self, run: str, tracks: Iterable[float], which: Literal["first", "last"], up_to_s: float
    ) -> dict[int, Detection]:
        """The first or the last detection of each of these tracks, among those up to a time."""
        order, step = ("ASC", 1) if which == "first" else ("DESC", -1)
        wanted, found = set(map(int, tracks)), dict[int, Detection]()
        for path in self._files(run, -math.inf, up_to_s)[::step]:
            numbers = self._extents_in(run, path)["track"]
            if here := numbers[np.isin(numbers, list(wanted - found.keys()))].astype(int).tolist():
                rows = query(path, _END_OF_TRACK.format(order), run, json.dumps(here), up_to_s + _SLACK_S)
                found |= {line.track: line for line in map(_detection, rows)}
        return found

    def _extents_in(self, run: str, path: Path) -> NDArray[np.void]:
        if (run, path) not in self._extents:
            self._extents[run, path] = np.fromiter(query(path, _EXTENTS, run), EXTENT)
        return self._extents[run, path]

    def _spans(self, run: str) -> list[tuple[float, float, Path]]:
        return self._parts.get(run, [])

    def _files(self, run: str, start_s: float, end_s: float) -> list[Path]:
        first_s, last_s = start_s - _OVERLAP_S, end_s + _OVERLAP_S
        return [
            path for its_start_s, its_end_s, path in self._spans(run) if its_start_s <= last_s and first_s <= its_end_s
        ]

    def _over(self, run: str, start_s: float, end_s: float, sql: str, *values: Any) -> Iterator[Any]:
        for path in self._files(run, start_s, end_s):
            yield from query(path, sql, run, *values)


def stamp_of(path: Path) -> Hashable:
    """Changes when an SQLite file is written, and also when it is moved away and back."""
    stamp = [(path.name, 0, 0)]
    for part in with_journals(path)[:2]:
        with suppress(FileNotFoundError):
            status = part.stat()
            if status.st_size:  # a reader may leave an empty log
                stamp.append((part.name, status.st_size, max(status.st_mtime_ns, status.st_ctime_ns * (part == path))))
    return tuple(stamp)


def _detection(row: Sequence[Any]) -> Detection:
    return Detection(**dict(zip(DETECTION_COLUMNS, row, strict=True)))
