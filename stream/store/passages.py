"""The rows of vessels.csv and presence.csv, and which vessel a track belongs to."""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import NamedTuple

from hydrotone.stream.store.rows import Event, utc_at

HOUR_S = 3600.0
_SLACK_S = 1e-3

Span = tuple[float, float]
UtcsAt = Callable[[Sequence[float]], Sequence[float | None]]


class Passage(NamedTuple):
    """One vessel's passage, as it was last told. None is unknown. docs/results.md gives the meaning of each field."""

    vessel: int
    start_s: float
    end_s: float
    start_utc: float | None
    end_utc: float | None
    peak_s: float
    peak_utc: float | None
    peak_db: float
    peak_db_re_1upa: float | None
    fundamental_hz: float | None
    lines: int
    shaft_hz: float | None
    blade_hz: float | None
    blades: int | None
    bearing_deg: float | None
    speed_m_s: float | None
    closest_m: float | None
    match: str | None
    match_score: float | None
    mark: str | None
    state: str  # "present", "quiet" or "gone"
    evidence: str | None  # of "lines", "propeller" and "broadband", with spaces between


class Hour(NamedTuple):
    """An hour of the clock or, without UTC, of the run. `start_s` is negative if the run began within it."""

    start_utc: float | None
    start_s: float
    analysed_s: float
    vessel_s: float  # of those, with any vessel
    passages: int  # that began in it


class Owners:
    """The vessel of each track. A track that waits through a fade may be taken up by the next vessel."""

    def __init__(self, told: Iterable[Event]) -> None:
        self._passages: dict[int, list[Event]] = defaultdict(list)
        for passage in told:
            for track in passage.details.get("tracks", ()):
                self._passages[track].append(passage)

    def of(self, track: int, start_s: float, end_s: float) -> int | None:
        """The vessel that had the track for the most of this span."""
        shared = [
            (min(end_s, passage.end_s) - max(start_s, passage.start_s), passage.details["vessel"])
            for passage in self._passages.get(track, ())
        ]
        seconds, vessel = max(shared, default=(-1.0, None))
        return vessel if seconds >= 0 else None


def latest(told: Iterable[Event]) -> list[Event]:
    """The last that was told of each passage, in the order of their starts."""
    last: dict[int, Event] = {}
    for event in told:
        vessel = event.details["vessel"]
        if vessel not in last or last[vessel].event != "vessel_end":  # an end may overtake the update before it
            last[vessel] = event
    return sorted(last.values(), key=lambda event: (event.start_s, event.details["vessel"]))


def passages(told: Sequence[Event], utcs_at: UtcsAt) -> list[Passage]:
    """`told` is from `latest`, and `utcs_at` is the run's clock, which may have drifted."""
    utcs = iter(utcs_at([time_s for event in told for time_s in (event.start_s, event.details["peak_s"])]))
    rows = []
    for event, start_s, end_s, utc, details in told:
        own = {
            "start_s": start_s,
            "end_s": end_s,
            "start_utc": next(utcs) or utc_at(start_s, end_s, utc),
            "peak_utc": next(utcs) or utc_at(details["peak_s"], end_s, utc),
            "end_utc": utc,
            "state": "gone" if event == "vessel_end" else details.get("state", "present"),
        }
        rows.append(Passage._make(map((details | own).get, Passage._fields)))
    return rows


def presence(spans: Iterable[Span], events: Sequence[Event], passed: Sequence[Passage], utcs_at: UtcsAt) -> list[Hour]:
    """A row for each hour that has audio. `spans` are the times that the results cover, and `events` their gaps."""
    passed = [passage for passage in passed if passage.mark != "wrong"]
    missed = _joined((event.start_s, event.end_s) for event in events)
    effort = [piece for span in _apart(spans) for piece in _without(span, missed)]
    busy = _joined((passage.start_s, passage.end_s) for passage in passed)
    hours: dict[int, Hour] = {}
    starts_s, placed = sorted(passage.start_s for passage in passed), 0
    for (start_s, end_s), utc in zip(effort, utcs_at([start_s for start_s, _ in effort]), strict=True):
        offset_s = 0.0 if utc is None else utc - start_s
        own = starts_s[placed : bisect(starts_s, end_s - 2 * _SLACK_S)]
        began, placed = Counter(_hour(max(time_s, start_s) + offset_s) for time_s in own), placed + len(own)
        for number in range(_hour(start_s + offset_s), _hour(end_s + offset_s - 2 * _SLACK_S) + 1):
            first_s = number * HOUR_S - offset_s
            span = max(start_s, first_s), min(end_s, first_s + HOUR_S)
            hour = hours.get(number, Hour(None if utc is None else number * HOUR_S, first_s, 0.0, 0.0, 0))
            seconds = span[1] - span[0]
            hours[number] = hour._replace(
                analysed_s=hour.analysed_s + seconds,
                vessel_s=hour.vessel_s + seconds - sum(last - first for first, last in _without(span, busy)),
                passages=hour.passages + began[number],
            )
    return list(hours.values())


def _hour(time_s: float) -> int:
    return math.floor((time_s + _SLACK_S) / HOUR_S)


def _apart(spans: Iterable[Span]) -> list[Span]:
    """Without their overlaps. They are not joined, so that each day is placed by its own reading of the clock."""
    reached_s, parts = -math.inf, []
    for start_s, end_s in sorted(spans):
        if end_s > reached_s:
            parts.append((max(start_s, reached_s), end_s))
            reached_s = end_s
    return parts


def _joined(spans: Iterable[Span]) -> list[Span]:
    parts: list[Span] = []
    for start_s, end_s in _apart(spans):
        parts.append((parts.pop()[0] if parts and parts[-1][1] == start_s else start_s, end_s))
    return parts


def _without(span: Span, holes: Sequence[Span]) -> list[Span]:
    """What is left of a span. `holes` are from `_joined`."""
    inside = holes[bisect(holes, span[0], key=itemgetter(1)) : bisect(holes, span[1], key=itemgetter(0))]
    edges_s = [span[0], *(edge_s for hole in inside for edge_s in hole), span[1]]
    return [(first, last) for first, last in zip(edges_s[::2], edges_s[1::2], strict=True) if last - first > _SLACK_S]
