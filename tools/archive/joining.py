"""Makes one run of the chunks: their tracks and families are joined, and the events are told afresh."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import count

from hydrotone.algorithms.matching import one_to_one
from hydrotone.algorithms.tracking import LONGEST_COAST_WINDOWS
from hydrotone.algorithms.vessels import VesselEvent, Vessels
from hydrotone.stream.settings import Settings
from hydrotone.stream.store.digest import Batch
from hydrotone.stream.store.rows import Detection, Event, utc_at
from hydrotone.tools.archive.chunks import Chunk, lead_in_s

_SAME_CELLS = 0.2  # two chunks that see one line at one time agree far better than this

Pair = tuple[Detection, Detection]  # a row of the earlier chunk, and one of the later


class Joiner:
    """Give it the chunks in order."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._track_numbers, self._family_numbers = count(1), count(1)
        self._recent: list[Detection] = []  # the joined rows that the next lead-in repeats
        self._open: dict[int, tuple[float, Detection]] = {}  # by track: when it began, and its last row
        self._vessels = Vessels()
        self._reached_s: float | None = None
        self._last: Batch | None = None

    def add(self, chunk: Chunk) -> list[Batch]:
        if not chunk.batches:
            return []
        tracks, families = self._inherited(chunk)
        events = self._end_tracks(self._open.keys() - tracks.values())
        if self._reached_s is not None and chunk.first_s is not None and chunk.first_s > self._reached_s:
            events.append(_event(chunk.batches[0], "gap", self._reached_s, chunk.first_s))  # longer than the lead-in
        self._reached_s = chunk.last_s or self._reached_s

        track_of = defaultdict(self._track_numbers.__next__, tracks)
        family_of = defaultdict(self._family_numbers.__next__, families)
        for batch in chunk.batches:
            batch.detections = [
                row._replace(track=track_of[row.track], family=row.family and family_of[row.family])
                for row in batch.detections
            ]
            batch.events += self._start_tracks(batch.detections)
        rows = [row for batch in chunk.batches for row in batch.detections]
        self._recent = [row for row in self._recent + rows if row.end_s > chunk.stop_s - lead_in_s(self._settings)]
        chunk.batches[0].events[:0] = events
        chunk.batches[-1].events += self._watch(chunk, rows)
        self._last = chunk.batches[-1]
        return chunk.batches

    def finish(self) -> list[Batch]:
        if not (last := self._last):
            return []
        events = self._end_tracks(self._open.keys())
        events += [_told(event, last.end_s, last.utc) for event in self._vessels.finish(self._reached_s or last.end_s)]
        events.append(_event(last, "end", last.end_s, last.end_s))
        return [replace(last, detections=[], events=events, waterfalls=[])]

    def _inherited(self, chunk: Chunk) -> tuple[dict[int, int], dict[int, int]]:
        """The joined numbers of those of the chunk's tracks and families that go on from the chunk before."""
        own = [row for batch in chunk.batches for row in batch.detections]
        firsts = {row.track: row for row in reversed(own)}
        lead_in = [row for row in chunk.lead_in if row.track in firsts]
        # A faint line may be confirmed only after the edge, or be in a fade there.
        lasts = {row.track: row for row in self._recent}
        fade_s = LONGEST_COAST_WINDOWS * self._settings.window
        across = [pair for pair in self._alike(lasts.values(), firsts.values()) if _apart_s(pair) <= fade_s]
        pairs = [*self._seen_by_both(lead_in), *across]
        tracks = one_to_one((later.track, earlier.track) for earlier, later in pairs if earlier.track in self._open)
        families = one_to_one(
            (later.family, earlier.family)
            for earlier, later in pairs
            if later.family and earlier.family and tracks.get(later.track) == earlier.track
        )
        return tracks, families

    def _seen_by_both(self, lead_in: list[Detection]) -> Iterator[Pair]:
        """The latest first, so that lines that have crossed go on as they were at the edge."""
        earlier, later = _by_second(self._recent), _by_second(lead_in)
        for second in sorted(earlier.keys() & later.keys(), reverse=True):
            yield from self._alike(earlier[second].values(), later[second].values())

    def _alike(self, earlier: Iterable[Detection], later: Iterable[Detection]) -> list[Pair]:
        """The pairs at one frequency, nearest first."""
        reach_hz = _SAME_CELLS / self._settings.window
        rows = sorted(earlier, key=_hz)
        pairs = [
            (other, row)
            for row in later
            for other in rows[bisect(rows, _hz(row) - reach_hz, key=_hz) : bisect(rows, _hz(row) + reach_hz, key=_hz)]
        ]
        return sorted(pairs, key=lambda pair: abs(_hz(pair[0]) - _hz(pair[1])))

    def _start_tracks(self, rows: list[Detection]) -> Iterator[Event]:
        for row in rows:
            if row.track not in self._open:
                yield _track_event("track_start", row.end_s, row)
            self._open[row.track] = self._open.get(row.track, (row.end_s,))[0], row

    def _end_tracks(self, tracks: Iterable[int]) -> list[Event]:
        return [_track_event("track_end", *self._open.pop(track)) for track in sorted(tracks)]

    def _watch(self, chunk: Chunk, rows: list[Detection]) -> Iterator[Event]:
        """What makes a passage depends on hours of the past, so it is decided here and not by the workers."""
        lines = defaultdict(list)
        for row in rows:
            lines[row.end_s].append(row._asdict())
        for time_s, utc, level_db in chunk.broadband:
            yield from (_told(event, time_s, utc) for event in self._vessels.update(time_s, lines[time_s], level_db))


def _hz(row: Detection) -> float:
    return row.frequency_hz


def _apart_s(pair: Pair) -> float:
    return pair[1].end_s - pair[0].end_s


def _by_second(rows: list[Detection]) -> dict[int, dict[int, Detection]]:
    """The first row of each track in each second."""
    seconds: dict[int, dict[int, Detection]] = defaultdict(dict)
    for row in rows:
        seconds[int(row.end_s)].setdefault(row.track, row)
    return seconds


def _event(batch: Batch, event: str, start_s: float, end_s: float) -> Event:
    return Event(event, start_s, end_s, utc_at(end_s, batch.end_s, batch.utc), {})


def _track_event(event: str, start_s: float, row: Detection) -> Event:
    return Event(event, start_s, row.end_s, row.utc, {"track": row.track, "frequency_hz": row.frequency_hz})


def _told(event: VesselEvent, time_s: float, utc: float | None) -> Event:
    details = asdict(event)
    name, start_s, end_s = map(details.pop, ("event", "start_s", "end_s"))
    return Event(name, start_s, end_s, utc_at(end_s, time_s, utc), details)
