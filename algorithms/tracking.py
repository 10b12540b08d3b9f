"""One track for one line, through fades, drift and crossings.

Times and frequencies are in windows and cells (1 / window), so that the rules hold for any window.
"""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from operator import attrgetter

from hydrotone.algorithms.detect.line import RESUME_SCORE, Line
from hydrotone.algorithms.matching import one_to_one

_CONFIRM_WINDOWS = 5.0  # a line at the threshold must stay there this long, and a stronger one for less
_SUREST_SCORE, _SUREST_DOUBTFUL_SCORE = 12.5, 2.0  # beyond these, confirming gets no quicker
_GATE_CELLS = 1.0
_TIGHT_GATE_CELLS = 0.15  # for a doubtful line that has no track yet
_LOFAR_GATE_CELLS = 0.4
_HANDICAP_CELLS = 0.2
_FADE_WINDOWS = 2.0  # after an absence this long, a track needs a clearer line to go on
# An absent track is kept for twice as long as it has lived, within these bounds.
_SHORTEST_COAST_WINDOWS, LONGEST_COAST_WINDOWS = 6.0, 40.0
_SHARED_WINDOWS = 40.0
_POSITION_WINDOWS, _SLOPE_WINDOWS = 1.0, 8.0  # time constants


@dataclass(slots=True)
class Track:
    line: Line  # the last one seen
    cell: float  # smoothed frequency, at the time `fitted`
    born: float
    fitted: float
    seen: float
    slope: float = 0.0  # cells a window
    evidence: float = 0.0
    number: int = 0  # 0 until confirmed
    confirmed_s: float = 0.0
    seen_s: float = 0.0
    expected: float = 0.0  # its frequency now, by prediction


class Tracker:
    """Joins lines into numbered tracks. After each `update`, `started` and `ended` hold what changed."""

    def __init__(self, window_s: float, stride_s: float, first_number: int = 1) -> None:
        self._window_s, self._step = window_s, stride_s / window_s
        self._next_number = first_number
        self._tracks: list[Track] = []
        self.started: list[Track] = []
        self.ended: list[Track] = []

    def update(self, time_s: float, lines: list[Line], long_lines: list[Line]) -> list[Track]:
        """Take one stride's lines, and LOFAR's latest. Return the confirmed tracks that are present, by frequency."""
        now = time_s / self._window_s
        self.started, self.ended = [], []
        self._drop_lost(now)
        for track in self._tracks:
            track.expected = track.cell + track.slope * min(now - track.fitted, LONGEST_COAST_WINDOWS / 2)
        self._tracks.sort(key=attrgetter("expected"))
        fresh = self._associate(now, lines)
        if long_lines:
            # Where short windows see a line, LOFAR only repeats it, late.
            taken = [track.expected for track in self._tracks if track.number and track.seen == now]
            fresh += self._associate(now, [line for line in long_lines if not self._near(taken, line)])
        for line in fresh:
            self._tracks.append(Track(line, line.frequency_hz * self._window_s, now, now, now))
        present = []
        for track in self._tracks:
            if track.seen == now:
                track.seen_s = time_s
                if track.number or self._confirm(track):
                    present.append(track)
        # Until both lines of a pair have a track, the split may be chance, and the whole is the better measurement.
        for track in present:
            whole = track.line.whole
            if whole and sum(other.line.whole is whole for other in present) == 1:
                track.line = whole
        return sorted(present, key=attrgetter("line.frequency_hz"))

    def finish(self) -> list[Track]:
        """End all tracks, and return those that had been confirmed."""
        tracks, self._tracks = self._tracks, []
        return [track for track in tracks if track.number]

    def _near(self, cells: list[float], line: Line) -> bool:
        cell = line.frequency_hz * self._window_s
        return bisect_left(cells, cell - _GATE_CELLS / 2) < bisect_right(cells, cell + _GATE_CELLS / 2)

    def _drop_lost(self, now: float) -> None:
        kept = []
        for track in self._tracks:
            life = 2 * (track.seen - track.born) + (track.line.method == "lofar") * LONGEST_COAST_WINDOWS
            coast = min(max(life, _SHORTEST_COAST_WINDOWS), LONGEST_COAST_WINDOWS)
            patience = coast if track.number else 2.5 * self._step
            if now - track.seen <= patience and now - track.fitted <= _SHARED_WINDOWS:
                kept.append(track)
            elif track.number:
                self.ended.append(track)
        self._tracks = kept

    def _gate(self, track: Track, line: Line, now: float) -> float:
        if now - track.seen > _FADE_WINDOWS and line.score < RESUME_SCORE:
            return 0.0
        if line.method == "lofar":
            return _LOFAR_GATE_CELLS
        if line.doubtful and not track.number:
            return _TIGHT_GATE_CELLS
        return _GATE_CELLS

    def _associate(self, now: float, lines: list[Line]) -> list[Line]:
        """Give lines to the tracks that have none yet. Return the lines that may start tracks of their own."""
        tracks = [track for track in self._tracks if track.seen != now]
        lines = sorted(lines, key=attrgetter("frequency_hz"))
        cells = [line.frequency_hz * self._window_s for line in lines]
        expected = [track.expected for track in tracks]
        rivals = []
        for line, cell in zip(lines, cells, strict=True):
            near = range(bisect_left(expected, cell - _GATE_CELLS), bisect_right(expected, cell + _GATE_CELLS))
            rivals.append([j for j in near if abs(cell - expected[j]) < self._gate(tracks[j], line, now)])
        owners = _match(cells, tracks, rivals)
        for i, j in owners.items():
            tracks[j].line, tracks[j].seen = lines[i], now
        for i, j in owners.items():
            # Crossing lines merge for a while. A line that lies between two tracks steers neither, so that both come
            # out on their own courses.
            reach = max(4 * abs(cells[i] - expected[j]), _TIGHT_GATE_CELLS)
            losers = (tracks[k] for k in rivals[i] if tracks[k].seen != now and abs(cells[i] - expected[k]) < reach)
            if not any(loser.number and loser.fitted - loser.born > _SLOPE_WINDOWS for loser in losers):
                self._steer(tracks[j], now)
        return [line for i, line in enumerate(lines) if i not in owners and line.score >= 1]

    def _steer(self, track: Track, now: float) -> None:
        """An alpha-beta filter, whose gains start as those of a least-squares line."""
        error = track.line.frequency_hz * self._window_s - track.expected
        age = now - track.born
        pull = (
            1.0 if now - track.fitted > _FADE_WINDOWS else 1 - math.exp(-self._step / min(age / 2, _POSITION_WINDOWS))
        )
        track.cell, track.fitted = track.expected + pull * error, now
        if track.line.method == "lofar":
            track.slope = 0.0
        elif pull < 1:
            track.slope += pull * error / min(max(age, 2 * _POSITION_WINDOWS), _SLOPE_WINDOWS)

    def _confirm(self, track: Track) -> bool:
        surest = _SUREST_DOUBTFUL_SCORE if track.line.doubtful else _SUREST_SCORE
        if track.line.score >= RESUME_SCORE:
            track.evidence += self._step * min(track.line.score, surest)
        if track.evidence < _CONFIRM_WINDOWS - 1e-9:
            return False
        track.number, track.confirmed_s = self._next_number, track.seen_s
        self._next_number += 1
        self.started.append(track)
        return True


def _match(cells: list[float], tracks: list[Track], rivals: list[list[int]]) -> dict[int, int]:
    """The track that each line goes to, by index: confirmed tracks first, then the nearest. Both lists ascend."""
    claims = []
    for i, claimants in enumerate(rivals):
        for j in claimants:
            # Two tracks must not live on by taking turns with one line, so the younger has a handicap.
            younger = len(claimants) > 1 and any(0 < tracks[k].number < tracks[j].number for k in claimants)
            claims.append((not tracks[j].number, abs(cells[i] - tracks[j].expected) + younger * _HANDICAP_CELLS, i, j))
    owners = one_to_one((i, j) for _, _, i, j in sorted(claims))
    # Among the confirmed tracks that were served, the best fit keeps lines and tracks in the same order.
    settled = {i: j for i, j in owners.items() if tracks[j].number}
    return owners | dict(zip(sorted(settled), sorted(settled.values()), strict=True))
