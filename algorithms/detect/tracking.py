"""One track for one line, whichever lane follows it, and through fades.

Times and frequencies are in windows and cells (1 / window), so that the rules hold for any window.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from hydrotone.algorithms.bearings.arrival import Arrival
from hydrotone.algorithms.detect.comparison import BLEND_CELLS, SAME_CELLS, Comparison
from hydrotone.algorithms.detect.measurement import Measurement
from hydrotone.algorithms.matching import one_to_one

_PARTED_CELLS = 1.5  # a short window tells two lines this far apart
_RETURN_CELLS, _RETURN_DRIFT_CELLS = 0.25, 0.001  # how far off a line may return: at once, and for each window away
_COURSE_WINDOWS = 6.0  # for which an absent line may have kept its slope
_WANDER_WINDOWS = 60.0  # in which it may have crossed all the range that it has wandered over
_FURTHEST_CELLS = 25.0  # that the fastest sweep goes in that time
# An absent track keeps its number for six times as long as it has lived, within these bounds.
_FADE_LIVES, _SHORTEST_FADE_WINDOWS, _LONGEST_FADE_WINDOWS = 6.0, 6.0, 600.0
_LONGEST_FADE_S = 1800.0
_TURNING_DEG_S = 1.0  # a source that is faint enough to need a beam turns no faster


def longest_fade_s(window_s: float) -> float:
    return min(_LONGEST_FADE_WINDOWS * window_s, _LONGEST_FADE_S)


@dataclass(slots=True)
class Track:
    number: int
    line: Measurement  # the one to report, or the last that was
    confirmed_s: float
    seen_s: float
    born_s: float  # the start of the audio behind its first line
    short: Measurement | None = None  # what each lane has of it now
    long: Measurement | None = None
    arrival: Arrival | None = None  # the last that a beam gave
    arrived_s: float = 0.0
    # The long lane's last, lowest and highest frequency: a short line fades in noise, and says less of its return.
    long_hz: float = math.nan
    low_hz: float = math.inf
    high_hz: float = -math.inf


class Tracker:
    """Numbers the lines of both lanes. After each `update`, `started` and `ended` hold what changed."""

    def __init__(self, window_s: float, first_number: int = 1) -> None:
        self._window_s, self._next_number, self._longest_fade_s = window_s, first_number, longest_fade_s(window_s)
        self._tracks: list[Track] = []
        self.started: list[Track] = []
        self.ended: list[Track] = []

    def update(self, time_s: float, short: list[Measurement], long: list[Measurement]) -> list[Track]:
        """Take the lines that each lane has now. Return the tracks that are present, by frequency."""
        self.started, self.ended = [], [track for track in self._tracks if self._is_over(track, time_s)]
        if self.ended:
            self._tracks = [track for track in self._tracks if not self._is_over(track, time_s)]
        lanes = Comparison(self._window_s, short, long)
        free_short, free_long = self._renew(lanes)
        free_long = [line for line in free_long if not lanes.is_shadowed(line)]
        for line, owner in self._adopt(lanes, time_s, free_long, [track for track in self._tracks if not track.long]):
            if owner or all(lanes.lead(near) > 0 for near in lanes.around(lanes.short, line)):
                (owner or self._begin(time_s, line)).long = line
        owned = {track.long.path for track in self._tracks if track.long}
        # Short lines whose power other tracks already report, as long lines.
        told = {
            line.path
            for line in short
            if lanes.lead(line) >= 0 and any(each.path in owned for each in lanes.around(lanes.long, line))
        }
        for line, owner in self._adopt(lanes, time_s, free_short, [track for track in self._tracks if not track.short]):
            if owner or line.path not in told:
                (owner or self._begin(time_s, line)).short = line
        return sorted(self._present(lanes, told, time_s), key=lambda track: track.line.frequency_hz)

    def _is_over(self, track: Track, time_s: float) -> bool:
        fade_s = max(_FADE_LIVES * (track.seen_s - track.born_s), _SHORTEST_FADE_WINDOWS * self._window_s)
        return time_s - track.seen_s > min(fade_s, self._longest_fade_s)

    def _renew(self, lanes: Comparison) -> tuple[list[Measurement], list[Measurement]]:
        """Give each track the new lines of its paths. Return the lines that are left, in each lane."""
        shorts, longs = {line.path: line for line in lanes.short}, {line.path: line for line in lanes.long}
        for track in self._tracks:
            short, long = track.short and shorts.get(track.short.path), track.long and longs.get(track.long.path)
            if short and long and lanes.apart(short, long) > _PARTED_CELLS:
                short = None  # the long lane still has the line, so the short path has gone off with another
            track.short, track.long = short and shorts.pop(short.path), long and longs.pop(long.path)
        return list(shorts.values()), list(longs.values())

    def _adopt(
        self, lanes: Comparison, time_s: float, lines: list[Measurement], tracks: list[Track]
    ) -> list[tuple[Measurement, Track | None]]:
        """Each line with the nearest of the tracks that it fits, if any. Those that are present come first."""
        if not lines:
            return []
        tracks = sorted(tracks, key=lambda track: track.line.frequency_hz)
        cells, claims = [track.line.frequency_hz * self._window_s for track in tracks], []
        for i, line in enumerate(lines):
            cell = line.frequency_hz * self._window_s
            for j in range(bisect_left(cells, cell - _FURTHEST_CELLS), bisect_right(cells, cell + _FURTHEST_CELLS)):
                is_absent = not (tracks[j].short or tracks[j].long)
                miss, gate = (
                    self._fit_absent(time_s, line, tracks[j]) if is_absent else self._fit(lanes, line, tracks[j])
                )
                if miss < gate and not _is_elsewhere(line, tracks[j], time_s):
                    claims.append((is_absent, miss, i, j))
        owners = one_to_one((i, j) for _, _, i, j in sorted(claims))
        return [(line, tracks[owners[i]] if i in owners else None) for i, line in enumerate(lines)]

    def _fit(self, lanes: Comparison, line: Measurement, track: Track) -> tuple[float, float]:
        """How many cells a line lies from a track that only the other lane has, and the most that it may."""
        if long := track.long:
            is_its_trail = lanes.is_on_trail(line, long) and long.power > line.power / 4
            return lanes.apart(line, long), _PARTED_CELLS if is_its_trail else 2 * SAME_CELLS
        assert track.short
        if track.short.steady and lanes.lead(track.short) == 0:  # each lane has one line here
            return lanes.apart(track.short, line), BLEND_CELLS
        spread_hz = line.width_hz + abs(line.slope_hz_s) * line.span_s
        return lanes.apart(track.short, line), SAME_CELLS / 2 + spread_hz * self._window_s

    def _fit_absent(self, time_s: float, line: Measurement, track: Track) -> tuple[float, float]:
        """The same for a track that neither has. One that has wandered, or was on the move, may return further off."""
        last, away_s, course_s = track.line, time_s - track.seen_s, _COURSE_WINDOWS * self._window_s
        places_hz = last.frequency_hz, last.frequency_at(min(line.middle_s, last.middle_s + course_s)), track.long_hz
        miss_hz = min(abs(line.frequency_hz - hz) for hz in places_hz)
        doubt_hz = last.width_hz + line.width_hz + 2 * (last.error_hz + line.error_hz)
        doubt_hz += max(track.high_hz - track.low_hz, 0) * min(away_s / (_WANDER_WINDOWS * self._window_s), 1)
        gate = min(_RETURN_CELLS + _RETURN_DRIFT_CELLS * away_s / self._window_s, 2 * SAME_CELLS)
        gate = min(gate + doubt_hz * self._window_s, BLEND_CELLS)
        gate += abs(last.slope_hz_s) * min(away_s, course_s) * self._window_s / 2
        return miss_hz * self._window_s, gate

    def _present(self, lanes: Comparison, told: set[int], time_s: float) -> Iterator[Track]:
        for track in self._tracks:
            short, long = track.short, track.long
            if arrival := (long and long.arrival) or (short and short.arrival):
                track.arrival, track.arrived_s = arrival, time_s
            if long:
                track.long_hz = hz = long.frequency_hz
                track.low_hz, track.high_hz = min(track.low_hz, hz), max(track.high_hz, hz)
            elif short and short.path in told:
                continue
            if line := lanes.better(short, long) if short and long else short or long:
                track.line, track.seen_s = line, time_s
                yield track

    def _begin(self, time_s: float, line: Measurement) -> Track:
        track = Track(self._next_number, line, time_s, time_s, time_s - line.span_s)
        self._next_number += 1
        self._tracks.append(track)
        self.started.append(track)
        return track


def _is_elsewhere(line: Measurement, track: Track, time_s: float) -> bool:
    """Whether beams hear the line from a bearing that the track cannot have turned to."""
    old, new = track.arrival, line.arrival
    if not (old and new and old.is_apart(new, may_be_steep=True) and new.is_apart(old, may_be_steep=True)):
        return False
    return old.degrees_from(new) > _TURNING_DEG_S * (time_s - track.arrived_s)
