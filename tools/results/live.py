"""Results of a live stream, gathered from its messages."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from hydrotone.stream.core.kind import Gram, Kind, Table
from hydrotone.stream.core.kinds import SBL, SOURCE_DEMON, TONALS, PassageEvent, Sources, Status, StreamEvent, Tonals
from hydrotone.stream.core.message import Message
from hydrotone.stream.net.bodies import as_map
from hydrotone.stream.store.digest import records_of, stored_event
from hydrotone.stream.store.passages import Passage, latest, passages
from hydrotone.stream.store.rows import Event, Record
from hydrotone.tools.results.base import LINE, MAX_VESSELS, SOURCE, GramInfo, Listed, View, lasting_s, records
from hydrotone.tools.results.gaps import Gaps
from hydrotone.tools.results.grams import Records, Rows, row_of
from hydrotone.tools.results.history import PathHistory, Ring
from hydrotone.tools.results.live_grams import PERIODS_S, LiveGrams
from hydrotone.tools.results.panels import panels_of

SILENT_S = 4.0  # `status` comes once a second

_MOST_RECORDS = 3000  # of one kind, and of gaps
_MOST_LINES, _MOST_SOURCES = 40_000, 10_000  # for each period
_RANGE_POINTS = 40  # at which a track's frequency is compared with the band in view
_HEALTH = (
    *("state", "source", "rate_hz", "band_hz", "channels", "input_spectrum", "latency_s"),
    *("gap_s", "gaps", "shed", "rejected", "nodes", "warnings"),
)


class LiveResults:
    """One run of one stream."""

    edition = 0

    def __init__(self, run: str) -> None:
        self.run = run
        self.ended = False
        self._heard = time.monotonic()
        self._grams = LiveGrams()
        self._lines = PathHistory(LINE, "track", PERIODS_S[1:], _MOST_LINES)
        self._sources = PathHistory(SOURCE, "source", PERIODS_S[1:], _MOST_SOURCES)
        self._lines_s = self._sources_s = -np.inf
        self._clock = Ring(np.dtype([("end_s", "f8"), ("utc_offset_s", "f8")]), 3000, PERIODS_S[-1])
        self._vessels: dict[int, tuple[Event, Passage]] = {}
        self._gaps: deque[tuple[float, float]] = deque(maxlen=_MOST_RECORDS)
        self._records: dict[str, deque[Record]] = defaultdict(lambda: deque(maxlen=_MOST_RECORDS))
        self._status: dict[str, Any] = {"state": "starting"}
        self._lasting_s = lasting_s({})
        self._first_s, self._last_s = np.inf, 0.0

    def add(self, message: Message[Any], kind: Kind[Any]) -> None:
        """Take one message. A waterfall whose axis makes no sense raises ValueError."""
        self._heard, body = time.monotonic(), message.body
        if isinstance(body, Status):
            self._status = {key: value for key, value in as_map(body).items() if key in _HEALTH}
            self._lasting_s = lasting_s(body.settings)
        elif isinstance(kind.kept, Gram) and (kind is SOURCE_DEMON or not getattr(body, "beam", None)):
            for panel in panels_of(kind.name, kind.kept):
                self._grams.add(panel, message)
        elif isinstance(body, Sources):
            self._add_sources(message)
        elif isinstance(kind.kept, Table):
            self._records[kind.name] += records_of(message, kind.kept)
        elif isinstance(body, Tonals):
            self._add_lines(message)
        elif isinstance(body, PassageEvent):
            self._add_passage(stored_event(message, with_lists=True))
        elif isinstance(body, StreamEvent):
            self._add_event(message)
        if kind in (SBL, TONALS):
            self._advance(message)

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._heard

    @property
    def extent_s(self) -> tuple[float, float]:
        return min(max(self._first_s, self._grams.oldest_s), self._last_s), self._last_s

    @property
    def grams(self) -> Mapping[str, GramInfo]:
        return self._grams.infos

    @cached_property
    def gaps(self) -> Gaps:
        return Gaps(self._gaps)

    def notes(self, gram: str, time_s: float, beam: int = 0) -> dict[str, Any]:
        return self._grams.notes(gram, time_s, beam)

    def rows(self, gram: str, start_s: float, end_s: float, row_s: float, beam: int = 0) -> Iterable[Rows]:
        return self._grams.rows(gram, start_s, end_s, row_s, beam)

    def fan_at(self, gram: str, time_s: float) -> Rows | None:
        return self._grams.fan_at(gram, time_s)

    def tracks(self, view: View, most: int) -> Listed:
        closing, unseen_s = self._lines.closing(view.start_s, view.end_s)
        spread = self.lines(view.start_s, view.end_s, (view.end_s - view.start_s) / _RANGE_POINTS)
        lines, unseen_s = np.concatenate([spread, closing]), np.append(np.zeros(len(spread)), unseen_s)
        order = np.lexsort((lines["end_s"], lines["track"]))  # of two at one time, that from `closing` comes last
        lines, unseen_s = lines[order], unseen_s[order]
        firsts = np.flatnonzero(np.diff(lines["track"], prepend=-np.inf))
        if not len(firsts):
            return Listed(lines, np.zeros(0, bool), 0)
        lasts = np.append(firsts[1:], len(lines)) - 1
        last, hz = lines[lasts], lines["frequency_hz"]
        present = last["end_s"] + unseen_s[lasts] + self._lasting_s >= view.end_s
        inside = (np.maximum.reduceat(hz, firsts) >= view.low_hz) & (np.minimum.reduceat(hz, firsts) <= view.high_hz)
        inside &= present | (last["end_s"] > view.start_s)
        ranks = np.lexsort((lines["end_s"][firsts] - last["end_s"], ~present, last["track"] != view.picked))
        shown = ranks[inside[ranks]][:most]
        return Listed(last[shown], present[shown], int(inside.sum()))

    def lines(self, start_s: float, end_s: float, step_s: float) -> Records:
        return self._lines.between(start_s, end_s, step_s)

    def sources(self, start_s: float, end_s: float, step_s: float) -> Records:
        return self._sources.between(start_s, end_s, step_s)

    def vessels(self) -> list[Passage]:
        now: dict[str, Any] = {"end_s": self._last_s, "end_utc": self.utc_at(self._last_s)}
        found = (each._replace(**now) if each.state == "present" else each for _, each in self._vessels.values())
        return sorted(found, key=lambda passage: passage.start_s)

    def vessel_lines(self, passage: Passage) -> tuple[list[float], list[float]]:
        details = self._vessels[passage.vessel][0].details
        return details["lines_hz"], details["lines_db"]

    def records(self, time_s: float) -> list[Record]:
        past = (
            (row for row in reversed(rows) if row.end_s <= time_s or time_s >= self._last_s)
            for rows in self._records.values()
        )
        return [row for rows in past if (row := next(rows, None))]

    def utc_at(self, time_s: float) -> float | None:
        offsets_s = self._clock.between(time_s - self._clock.period_s, time_s, beyond=1)["utc_offset_s"]
        return time_s + float(offsets_s[0]) if len(offsets_s) else None

    def health(self) -> dict[str, Any]:
        if self.ended or self._status["state"] == "ended":
            return self._status | {"state": "ended"}
        return self._status | ({"state": "silent", "silent_s": self.silent_s} if self.silent_s > SILENT_S else {})

    def _add_lines(self, message: Message[Tonals]) -> None:
        if message.end_s > self._lines_s:
            lines = records(LINE, map(vars, message.body.lines))
            lines["end_s"] = self._lines_s = message.end_s
            self._lines.add(message.end_s, lines, self._lasting_s)

    def _add_sources(self, message: Message[Sources]) -> None:
        if message.end_s > self._sources_s:
            sources = records(SOURCE, map(vars, message.body.sources))
            sources["end_s"] = self._sources_s = message.end_s
            self._sources.add(message.end_s, sources, np.inf)

    def _advance(self, message: Message[Any]) -> None:
        start_s, end_s, utc = message.start_s, message.end_s, message.utc
        is_first, period_s = self._first_s == np.inf, self._clock.period_s
        if utc is not None and (is_first or row_of(end_s, period_s) > row_of(self._last_s, period_s)):
            self._clock.append((end_s, utc - end_s))
        self._first_s, self._last_s = min(self._first_s, start_s), max(self._last_s, end_s)

    def _add_event(self, message: Message[StreamEvent]) -> None:
        if message.body.event == "end":
            self.ended = True
        else:
            self._gaps.append((message.start_s, message.end_s))
            vars(self).pop("gaps", None)

    def _add_passage(self, told: Event) -> None:
        number = told.details["vessel"]
        (told,) = latest([*self._vessels.get(number, ())[:1], told])
        self._vessels[number] = told, passages([told], lambda times_s: [None] * len(times_s))[0]
        if len(self._vessels) > MAX_VESSELS:
            del self._vessels[next(iter(self._vessels))]
