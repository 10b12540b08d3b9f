"""Reads a folder of results, also while it is being written."""

import json
import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, starmap
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kind import Columns, Gram
from hydrotone.stream.core.lines import DETECTION_COLUMNS
from hydrotone.stream.store.folder import day_files
from hydrotone.stream.store.marks import Marks
from hydrotone.stream.store.passages import Hour, Owners, Passage, latest, passages, presence
from hydrotone.stream.store.queries import OF_RUN, ROW_COLUMNS, query, unpacked
from hydrotone.stream.store.rows import (
    STORED_TRACK_COLUMNS,
    DetectionRow,
    Episode,
    Event,
    Recording,
    Track,
    episodes,
    join_tracks,
    utc_at,
)
from hydrotone.stream.store.schema import read_form
from hydrotone.stream.store.waterfalls import PackedRow, Row, Waterfall, strongest

_LONGEST_SLOT_S = 3600  # the most that --waterfall-step allows
_LONGEST_FADE_S = 3600  # more than the tracker waits for a line, with any window
_NEAR_PEAK_S = 15.0  # in which a line's Doppler shift is still small
_track_and_span = itemgetter(*map(DetectionRow._fields.index, ("track", "start_s", "end_s")))
_UTCS = f"""SELECT key, (
    SELECT utc + (value - time_s) FROM clock WHERE {OF_RUN} AND time_s <= value + 1e-6 ORDER BY time_s DESC LIMIT 1
) FROM json_each(?2)"""


class Run(NamedTuple):
    """One start of a source. Times in seconds and track numbers count within it."""

    run: str
    stream: str
    settings: dict[str, Any]
    recorded: float  # Unix time at which storing began
    start_s: float
    end_s: float
    start_utc: float | None
    end_utc: float | None


class Store:
    """The results in a folder, over all its day files.

    Every call sees what has been written by then, and may come from any thread. `run` is a `Run.run`.
    A range takes the rows whose `end_s` is from `start_s` up to, but not including, `end_s`.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        if not day_files(self.folder):
            raise UserError(f"{folder} holds no stored results: name the --out folder of `run` or `analyze`")

    def runs(self) -> list[Run]:
        """In the order in which they were stored."""
        runs: dict[str, Run] = {}
        for path in day_files(self.folder).values():
            for row in query(path, f"SELECT {', '.join(Run._fields)} FROM runs"):
                part = Run(row[0], row[1], json.loads(row[2]), *row[3:])
                both = (runs.get(part.run, part), part)
                first, last = min(both, key=lambda run: run.start_s), max(both, key=lambda run: run.end_s)
                runs[part.run] = first._replace(end_s=last.end_s, end_utc=last.end_utc)
        return sorted(runs.values(), key=lambda run: run.recorded)

    def kinds(self, run: str) -> list[str]:
        """The kinds of waterfall that the run has."""
        sql = f"SELECT 1 FROM waterfalls WHERE {OF_RUN} AND kind = ? LIMIT 1"
        paths = self._paths(run)
        grams = (kind for kind, form in self._forms(run).items() if isinstance(form, Gram))
        return [kind for kind in grams if any(list(query(path, sql, run, kind)) for path in paths)]

    def beams(self, run: str, kind: str) -> list[int]:
        """The beams that have a waterfall of this kind. One that is of no beam has the number 0."""
        return sorted({beam for (beam,) in self._select(run, "waterfalls", ("DISTINCT beam",), "AND kind = ?", kind)})

    def tables(self, run: str) -> dict[str, Columns]:
        """The kinds that the run keeps as tables, with their declared columns. A row may have more."""
        return {kind: form for kind, form in self._forms(run).items() if not isinstance(form, Gram)}

    def table(
        self, run: str, kind: str, start_s: float = -math.inf, end_s: float = math.inf
    ) -> Iterator[dict[str, Any]]:
        clause = "AND kind = ? AND end_s >= ? AND end_s < ? ORDER BY end_s, rowid"
        rows = self._select(run, "records", ("cells",), clause, kind, start_s, end_s, from_s=start_s)
        return (json.loads(cells) for (cells,) in rows)

    def utcs_at(self, run: str, times_s: Sequence[float]) -> list[float | None]:
        """By the run's clock as it was at each of these times. None if it was not known yet."""
        utcs: list[float | None] = [None] * len(times_s)
        for start_s, _, path in reversed(self._spans(run)):
            wanted = {
                index: time_s for index, time_s in enumerate(times_s) if utcs[index] is None and time_s >= start_s
            }
            for index, utc in query(path, _UTCS, run, json.dumps(wanted)) if wanted else ():
                utcs[int(index)] = utc
        return utcs

    def recordings(self, run: str) -> list[Recording]:
        rows = self._select(run, "recordings", Recording._fields, "ORDER BY start_s")
        return list(dict.fromkeys(map(Recording._make, rows)))

    def tracks(self, run: str) -> Iterator[Track]:
        """By number, except that a track that goes on into later days comes when it has ended."""
        owners, marks = Owners(self._told(run)), Marks(self.folder).verdicts(run, "track")
        return (each._replace(vessel=owners.of(*each[:3]), mark=marks.get(each.track)) for each in self._tracks(run))

    def passages(self, run: str) -> list[Passage]:
        """The rows of vessels.csv, in the order of their starts. One that is under way is as it was last told."""
        marks = Marks(self.folder).verdicts(run, "vessel")
        found = passages(self._told(run), partial(self.utcs_at, run))
        return [passage._replace(mark=marks.get(passage.vessel)) for passage in found]

    def passage_lines(self, run: str, passage: Passage) -> tuple[list[float], list[float]]:
        """The frequencies of its lines at its closest point, and their levels. Format 1 has only detections."""
        told = self._told(run, passage.start_s, passage.end_s + 1)
        details = next(each.details for each in told if each.details["vessel"] == passage.vessel)
        if "lines_hz" in details:
            return details["lines_hz"], details["lines_db"]
        near = self.detections(run, passage.peak_s - _NEAR_PEAK_S, passage.peak_s + _NEAR_PEAK_S)
        # All at one moment if they can be, since the Doppler shift changes fastest here and would spoil their ratios.
        nearest = {row.track: row for row in sorted(near, key=lambda row: -abs(row.end_s - passage.peak_s))}
        rows = sorted(nearest.values(), key=lambda row: row.frequency_hz)
        return [row.frequency_hz for row in rows], [row.level_db for row in rows]

    def presence(self, run: str) -> list[Hour]:
        """The rows of presence.csv: each hour that has audio, with the effort and the vessels in it."""
        spans = [(start_s, end_s) for start_s, end_s, _ in self._spans(run)]
        return (
            presence(spans, self._missed(run), self.passages(run), partial(self._utcs_or_nearest, run)) if spans else []
        )

    def events(self, run: str) -> Iterator[Event]:
        """The `events` messages, in the order in which they came."""
        return self._events(run, "events")

    def episodes(self, run: str) -> list[Episode]:
        """One row for each passage and each gap."""
        return episodes([*self._missed(run), *self._told(run)], partial(self.utcs_at, run))

    def detections(
        self, run: str, start_s: float = -math.inf, end_s: float = math.inf, max_rows: int | None = None
    ) -> Iterator[Any]:
        """`DetectionRow`s, in order of time.

        `max_rows` cuts the range into that many periods, with each track's strongest in each.
        """
        columns = tuple(DETECTION_COLUMNS)
        clause = "AND end_s >= ? AND end_s < ?"
        if max_rows:
            first_s, period_s = self._periods(run, start_s, end_s, max_rows)
            # SQLite takes the other columns from the row that holds the maximum.
            columns = tuple("max(level_db)" if name == "level_db" else name for name in columns)
            clause += f" GROUP BY CAST((end_s - {first_s}) / {period_s} AS INTEGER), track"
        rows = self._select(
            run, "detections", columns, f"{clause} ORDER BY end_s, track", start_s, end_s, from_s=start_s
        )
        owners = Owners(self._told(run, start_s, end_s))
        return (DetectionRow._make((*row, owners.of(*_track_and_span(row)))) for row in rows)

    def rows(
        self, run: str, kind: str, start_s: float = -math.inf, end_s: float = math.inf, beam: int = 0
    ) -> Iterator[Row]:
        """The stored rows of a waterfall, one at a time."""
        clause = "AND kind = ?2 AND beam = ? AND end_s >= ? AND end_s < ? AND slot_s BETWEEN ? AND ? ORDER BY slot_s"
        values = (kind, beam, start_s, end_s, start_s - _LONGEST_SLOT_S, end_s + 1)
        stored = self._select(run, "waterfalls", ROW_COLUMNS, clause, *values, from_s=start_s)
        # A row that was unfinished when a file ended stands again, whole, in the next.
        for _, (*_, row) in groupby(stored, key=lambda row: PackedRow._make(row[:-1]).slot_s):
            yield unpacked(row)

    def waterfall(
        self,
        run: str,
        kind: str,
        start_s: float = -math.inf,
        end_s: float = math.inf,
        max_rows: int | None = None,
        beam: int = 0,
    ) -> Waterfall | None:
        """None if there is no row. `max_rows` cuts the range into that many periods, and keeps the peaks of each."""
        rows = self.rows(run, kind, start_s, end_s, beam)
        if max_rows:
            first_s, period_s = self._periods(run, start_s, end_s, max_rows)
            periods = groupby(rows, key=lambda row: min(max((row.end_s - first_s) // period_s, 0), max_rows - 1))
            rows = (strongest(period) for _, period in periods)
        return Waterfall.stack(rows)

    def _forms(self, run: str) -> dict[str, Gram | Columns]:
        return {kind: read_form(form) for kind, form in self._select(run, "kinds", ("kind", "form"), "ORDER BY rowid")}

    def _tracks(self, run: str) -> Iterator[Track]:
        sql = f"SELECT {', '.join(STORED_TRACK_COLUMNS)} FROM tracks WHERE {OF_RUN} ORDER BY track"
        held: list[Track] = []
        for start_s, _, path in self._spans(run):
            yield from (track for track in held if track.end_s < start_s - _LONGEST_FADE_S)
            held = [track for track in held if track.end_s >= start_s - _LONGEST_FADE_S]
            held = join_tracks([*held, *starmap(Track, query(path, sql, run))])
        yield from held

    def _missed(self, run: str) -> list[Event]:
        return list(self._events(run, "events", "AND event IN ('gap', 'unstored')"))

    def _told(self, run: str, start_s: float = -math.inf, end_s: float = math.inf) -> list[Event]:
        """The last message of each passage in the range."""
        return latest(self._events(run, "passages", "AND end_s >= ? AND start_s < ?", start_s, end_s, from_s=start_s))

    def _utcs_or_nearest(self, run: str, times_s: Sequence[float]) -> list[float | None]:
        """Where audio begins, the clock has not been read yet. So these go by the end of the first window."""
        sql = "SELECT json_extract(settings, '$.window'), start_s, start_utc FROM runs WHERE run = ?"
        ahead_s, *first = next(row for *_, path in self._spans(run) for row in query(path, sql, run))
        utcs = self.utcs_at(run, [time_s + ahead_s for time_s in times_s])
        return [
            utc_at(time_s, *first) if utc is None else utc - ahead_s for time_s, utc in zip(times_s, utcs, strict=True)
        ]

    def _events(
        self, run: str, table: str, condition: str = "", *values: float, from_s: float = -math.inf
    ) -> Iterator[Event]:
        for row in self._select(run, table, Event._fields, f"{condition} ORDER BY rowid", *values, from_s=from_s):
            yield Event._make((*row[:-1], json.loads(row[-1])))

    def _periods(self, run: str, start_s: float, end_s: float, count: int) -> tuple[float, float]:
        """Where the first period starts, and how long each is."""
        spans = self._spans(run) or [(0.0, 0.0, self.folder)]
        first_s, last_s = max(start_s, spans[0][0]), min(end_s, max(span[1] for span in spans))
        return first_s, (max(last_s - first_s, 0) + 1e-6) / count

    def _spans(self, run: str) -> list[tuple[float, float, Path]]:
        sql = "SELECT start_s, end_s FROM runs WHERE run = ?"
        paths = day_files(self.folder).values()
        return sorted((start_s, end_s, path) for path in paths for start_s, end_s in query(path, sql, run))

    def _paths(self, run: str, start_s: float = -math.inf) -> list[Path]:
        spans = sorted(self._spans(run), key=lambda span: span[1])
        return [path for _, its_end_s, path in spans if its_end_s + 1 >= start_s]

    def _select(
        self, run: str, table: str, columns: tuple[str, ...], clause: str, *values: Any, from_s: float = -math.inf
    ) -> Iterator[Any]:
        sql = f"SELECT {', '.join(columns)} FROM {table} WHERE {OF_RUN} {clause}"
        for path in self._paths(run, from_s):
            yield from query(path, sql, run, *values)
