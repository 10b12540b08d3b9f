"""What is kept of a run's messages. The store, the CSV files and the Python call all hold these same rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hydrotone.stream.core.clock import Clock, Reading
from hydrotone.stream.core.coverage import Coverage
from hydrotone.stream.core.kind import Gram, Kind, Table
from hydrotone.stream.core.kinds import EVENTS, PASSAGES, TONALS, PassageEvent, Tonals
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.core.message import Message
from hydrotone.stream.net.bodies import as_map
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.graph import Graph
from hydrotone.stream.store.folder import day_name
from hydrotone.stream.store.rows import Event, Record, utc_at
from hydrotone.stream.store.waterfalls import PackedRow, Row, Thinner

_FORGET_S = 120.0  # far longer than any measurement is repeated


@dataclass
class Batch:
    """Rows of one day that are written together."""

    run: str
    start_s: float
    end_s: float
    utc: float | None  # of end_s
    detections: list[Detection] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    waterfalls: list[PackedRow] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    clock: list[Reading] = field(default_factory=list)
    passages: list[Event] = field(default_factory=list)


def kept_kinds(settings: Settings) -> dict[str, Kind[Any]]:
    """Those that these settings make, and that are declared as a waterfall or a table."""
    graph = Graph(settings)
    return {name: graph.kinds[name] for step in graph.steps for name in sorted(step.makes) if graph.kinds[name].kept}


class Digest:
    """Follows one run, which lasts `seconds` if that is known. Give it the kinds that it `takes`, in any mix.

    Of a track it keeps the first row, then the first in each whole second of `end_s`.
    With the `coverage` of the run before, the time between the two is a gap of this one.
    """

    def __init__(self, settings: Settings, seconds: float | None = None, coverage: Coverage | None = None) -> None:
        self.kinds = kept_kinds(settings)
        self.takes = frozenset({*self.kinds, TONALS.name, EVENTS.name, PASSAGES.name})
        self._settings, self._seconds = settings, seconds
        self._step_db = 0.01 if settings.waterfall_step == 0 else 0.5
        self._thinners: dict[tuple[str, int], Thinner] = {}  # by kind and beam
        self._coverage, self._clock = coverage or Coverage(), Clock(most=1)
        self._kept_s: dict[int, float] = {}  # the second of each track's last row
        self._batches: dict[str, Batch] = {}  # by day
        self._with_windows: set[str] = set()  # the days whose batch has had a `tonals`
        self._day, self._window_s = "", -math.inf  # of the last `tonals`

    def add(self, message: Message[Any]) -> None:
        day = day_name(message.end_s, message.utc)
        is_event = message.kind in (EVENTS.name, PASSAGES.name)
        if is_event and message.end_s <= self._window_s:
            day = self._day  # events stay in the order in which they came, though an end may be told late
        start_s = message.end_s if is_event else message.start_s
        batch = self._batch(day, message.run, start_s, message.end_s, message.utc)
        if gap := self._coverage.add(message):
            batch.events.append(Event("gap", *gap, utc_at(gap[1], message.end_s, message.utc), {}))
        if message.kind == TONALS.name:
            self._add_window(message, day, batch)
        elif is_event:
            if isinstance(message.body, PassageEvent):
                batch.passages.append(stored_event(message, with_lists=True))
            if message.body.event not in ("gap", "vessel_update"):
                batch.events.append(stored_event(message))
        elif isinstance(kept := self.kinds[message.kind].kept, Gram):
            self._thinner(message, kept).add(message)
        elif kept:
            batch.records += records_of(message, kept)

    def take_rows(self, unfinished: bool = True) -> list[Row]:
        """The waterfall rows since the last call, unrounded. One that is `unfinished` comes again later."""
        return [row for thinner in self._thinners.values() for row in thinner.take(unfinished)]

    def take(self) -> list[Batch]:
        """All that came since the last call, as a batch for each day."""
        if not self._batches:
            return []
        run = next(iter(self._batches.values())).run
        for row in self.take_rows():
            batch = self._batch(day_name(row.end_s, row.utc), run, row.start_s, row.end_s, row.utc)
            batch.waterfalls.append(row.pack(self._step_db))
        batches = sorted(self._batches.values(), key=lambda batch: batch.end_s)
        self._batches, self._with_windows = {}, set()
        self._kept_s = {track: s for track, s in self._kept_s.items() if s > self._window_s - _FORGET_S}
        return batches

    def _batch(self, day: str, run: str, start_s: float, end_s: float, utc: float | None) -> Batch:
        if day not in self._batches:
            self._batches[day] = Batch(run, start_s, end_s, utc)
        batch = self._batches[day]
        if end_s > batch.end_s:
            batch.end_s, batch.utc = end_s, utc
        return batch

    def _thinner(self, message: Message[Any], gram: Gram) -> Thinner:
        key = message.kind, getattr(message.body, "beam", None) or 0
        if key not in self._thinners:
            self._thinners[key] = Thinner(*key, gram, self._settings.waterfall_step, self._seconds)
        return self._thinners[key]

    def _add_window(self, message: Message[Tonals], day: str, batch: Batch) -> None:
        if day not in self._with_windows:  # a longer average that came first does not move the batch's start
            self._with_windows.add(day)
            batch.start_s = message.start_s
        if day != self._day:  # each day's file is complete in itself
            self._clock = Clock(most=1)
        self._day, self._window_s = day, message.end_s
        if reading := self._clock.read(message.end_s, message.utc):
            batch.clock.append(reading)
        for line in message.body.lines:
            slot_s = line.end_s if self._settings.all_detections else math.floor(round(line.end_s, 6))
            if slot_s > self._kept_s.get(line.track, -math.inf):
                self._kept_s[line.track] = slot_s
                batch.detections.append(line)


def stored_event(message: Message[Any], with_lists: bool = False) -> Event:
    """A passage's lists of tracks and lines are long, so only `passages` holds them."""
    details = {key: value for key, value in vars(message.body).items() if with_lists or not isinstance(value, list)}
    return Event(details.pop("event"), message.start_s, message.end_s, message.utc, details)


def records_of(message: Message[Any], table: Table) -> list[Record]:
    rows: list[Mapping[str, Any]]
    if table.rows:
        rows = list(table.rows(message))
    else:
        rows = [{"start_s": message.start_s, "end_s": message.end_s, "utc": message.utc} | as_map(message.body)]
    cells = ({name: _cell(value) for name, value in row.items()} for row in rows)
    return [Record(message.kind, message.start_s, message.end_s, each) for each in cells]


def _cell(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value  # JSON has no such numbers
