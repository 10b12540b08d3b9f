"""The short lane: lines that start, move or lie close. Each moment's candidates are shared out among the paths.

Times are in windows, and frequencies in cells (1 / window), so that the rules hold for any window.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hydrotone.algorithms.detect.candidates import Candidate
from hydrotone.algorithms.detect.course import Course
from hydrotone.algorithms.detect.measurement import Measurement
from hydrotone.algorithms.detect.paths import FADED, Path
from hydrotone.algorithms.matching import one_to_one

_GATE_CELLS, _WIDEST_GATE_CELLS = 1.0, 1.75  # a sweep of 14 Hz a second moves the latter in half a window
_PAIR_GATE_CELLS = 0.15  # for one of a pair that is not proved yet, since chance splits come anywhere
_HANDICAP_CELLS = 0.2
_LOBE_CELLS = 1.25  # a peak this near to one of SBL's lines is that line
_BEAT_CELLS, _SWING_CELLS = 2.5, 0.5  # the range of the peak of two lines that beat, and how far off either it may be
_SWAMPED = 100.0  # times a path's usual power: no line grows as much in one step
_COAST_WINDOWS = 3.0
_MERGED_WINDOWS = 40.0  # the longest that two crossing lines are taken to be one
_SETTLED_WINDOWS = 8.0  # the age from which a path's course is worth holding through a crossing

Misses = list[dict[int, float]]  # for each candidate: the paths that could take it, by index, and how far off each is


class ShortLane:
    """`step_s` is the time between two steps, `span_s` that of SBL's fit, and `threshold` the evidence for a proof."""

    def __init__(self, window_s: float, step_s: float, span_s: float, threshold: float, numbers: Iterator[int]) -> None:
        self._window_s, self._step, self._span = window_s, step_s / window_s, span_s / window_s
        self._threshold, self._numbers = threshold, numbers
        self._paths: list[Path] = []

    def step(self, end_s: float, lines: list[Candidate], peaks: list[Candidate]) -> list[Measurement]:
        """The proved lines, from those of SBL's span and the peaks of the newest window. Both lists ascend."""
        now = end_s / self._window_s
        self._paths = [path for path in self._paths if self._goes_on(path, now)]
        led = self._share_peaks(peaks, now)
        for path in led.values():
            if path.sweeping and (still := _under_beat(path, lines)):
                path.settle(still)
        # In its span, SBL breaks a sweep into lines all along its trail.
        trails = [(*path.trail, path.power) for path in led.values() if path.sweeping]
        lines = [line for line in lines if not any(_is_on_trail(line, *trail) for trail in trails)]
        held = self._share_lines(lines, now)
        taken = {path: lines[i] for i, path in held.items()}
        for i, path in led.items():
            if path.sweeping:
                taken[path] = peaks[i]
            elif path not in taken and not _is_near(peaks[i], lines) and _is_on_course(peaks[i], path):
                taken[path] = peaks[i]  # it has just begun, or is one tooth of a comb that SBL cannot yet take apart
                path.steer(peaks[i])
        taken |= self._begin([line for i, line in enumerate(lines) if i not in held], peaks, led, lines, now)
        for path, candidate in taken.items():
            path.weigh(candidate, now, self._threshold)
        return self._report([path for path in taken if path.proved])

    def _goes_on(self, path: Path, now: float) -> bool:
        fitted = max(path.course.time, path.lead.time if path.lead else 0)
        patience = _COAST_WINDOWS if path.proved else 1.5 * self._step
        return now - path.seen <= patience and now - fitted <= _MERGED_WINDOWS + self._span

    def _share_peaks(self, peaks: list[Candidate], now: float) -> dict[int, Path]:
        for path in self._paths:
            if path.lead and not path.sweeping and now - path.lead.time > 1 + 2 * self._step:
                path.lead = None
        paths = sorted(self._paths, key=lambda path: (path.lead or path.course).at(now))
        owners = _owners(paths, _misses(paths, [path.lead or path.course for path in paths], peaks, now))
        for i, j in owners.items():
            paths[j].take_peak(peaks[i])
        return {i: paths[j] for i, j in owners.items()}

    def _share_lines(self, lines: list[Candidate], now: float) -> dict[int, Path]:
        paths = sorted((path for path in self._paths if not path.sweeping), key=lambda path: path.course.at(now))
        misses = _misses(paths, [path.course for path in paths], lines, now)
        owners = _owners(paths, misses)
        # Among proved paths that could swap their lines, the best fit keeps both in the same order.
        for low, high in pairwise(sorted(i for i, j in owners.items() if paths[j].proved)):
            if owners[low] > owners[high] and owners[high] in misses[low] and owners[low] in misses[high]:
                owners[low], owners[high] = owners[high], owners[low]
        served = set(owners.values())
        for i, j in owners.items():
            # Crossing lines merge for a while. One between two paths steers neither, so both keep their courses.
            reach = max(4 * misses[i][j], _PAIR_GATE_CELLS)
            rivals = (paths[k] for k, miss in misses[i].items() if k not in served and miss < reach)
            merged = [path for path in rivals if path.proved and path.course.time - path.born > _SETTLED_WINDOWS]
            for path in merged:
                path.seen = now
            if not merged:
                paths[j].steer(lines[i])
        return {i: paths[j] for i, j in owners.items()}

    def _begin(
        self, left: list[Candidate], peaks: list[Candidate], led: dict[int, Path], lines: list[Candidate], now: float
    ) -> dict[Path, Candidate]:
        """New paths for the lines that are `left`, and for the free peaks at which SBL has no line."""
        free = [peak for i, peak in enumerate(peaks) if i not in led]
        begun = {}
        for first in left + [peak for peak in free if not _is_near(peak, lines)]:
            path = Path(next(self._numbers), first, now, self._step, self._span)
            if peak := next((peak for peak in free if abs(peak.cell - first.cell) < _LOBE_CELLS), None):
                path.take_peak(peak)
            begun[path] = first
        self._paths += begun
        return begun

    def _report(self, paths: list[Path]) -> list[Measurement]:
        """Until both lines of a pair are proved the split may be chance, and the whole is the better measurement."""
        members = Counter(path.last.whole.frequency_hz for path in paths if path.last.whole)
        lines = []
        for path in paths:
            whole = path.last.whole
            line = whole if whole and members[whole.frequency_hz] == 1 else path.last.line
            line.path, line.sweeping, line.steady = path.number, path.sweeping, path.steady
            line.slope_hz_s = (path.lead if path.sweeping and path.lead else path.course).slope / self._window_s**2
            low, high = path.swept
            line.swept_hz = low / self._window_s, high / self._window_s
            lines.append(line)
        return lines


def _misses(paths: Sequence[Path], courses: Sequence[Course], candidates: Sequence[Candidate], now: float) -> Misses:
    """The paths ascend by where their courses are now."""
    cells, reach = [course.at(now) for course in courses], 2 * _WIDEST_GATE_CELLS
    misses: Misses = [{} for _ in candidates]
    for candidate, found in zip(candidates, misses, strict=True):
        for j in range(bisect_left(cells, candidate.cell - reach), bisect_right(cells, candidate.cell + reach)):
            miss = abs(candidate.cell - courses[j].at(candidate.middle))
            if miss < _gate(paths[j], courses[j], candidate):
                found[j] = miss
    return misses


def _gate(path: Path, course: Course, candidate: Candidate) -> float:
    if path.proved and not FADED < candidate.line.power / path.power < _SWAMPED:
        return 0.0
    if candidate.whole and not path.proved:
        return _PAIR_GATE_CELLS
    return min(max(3 * course.doubt(candidate.middle), _GATE_CELLS), _WIDEST_GATE_CELLS)


def _owners(paths: Sequence[Path], misses: Misses) -> dict[int, int]:
    """The path that each candidate goes to, by index: proved paths first, and then the nearest.

    Two paths must not live on by taking turns with one line, so all but the oldest have a handicap.
    """
    claims = []
    for i, rivals in enumerate(misses):
        oldest = min((paths[j].number for j in rivals), default=0)
        claims += [
            (not paths[j].proved, miss + (paths[j].number > oldest) * _HANDICAP_CELLS, i, j)
            for j, miss in rivals.items()
        ]
    return one_to_one((i, j) for _, _, i, j in sorted(claims))


def _under_beat(path: Path, lines: Sequence[Candidate]) -> Candidate | None:
    """The pure line that a path is on, if its peak only swings as that line beats with a neighbour."""
    low, high = path.trail
    pure = [line for line in lines if line.is_pure and low - _SWING_CELLS < line.cell < high + _SWING_CELLS]
    nearest = min(pure, key=lambda line: abs(line.cell - path.course.cell), default=None)
    return nearest if nearest and high - low < _BEAT_CELLS and nearest.line.power > FADED * path.power else None


def _is_on_course(peak: Candidate, path: Path) -> bool:
    return abs(peak.cell - path.course.at(peak.middle)) < _gate(path, path.course, peak)


def _is_near(peak: Candidate, lines: Sequence[Candidate]) -> bool:
    first = bisect_left(lines, peak.cell - _LOBE_CELLS, key=lambda line: line.cell)
    return first < len(lines) and lines[first].cell < peak.cell + _LOBE_CELLS


def _is_on_trail(line: Candidate, low: float, high: float, power: float) -> bool:
    return low - _LOBE_CELLS < line.cell < high + _LOBE_CELLS and line.line.power < 2 * power
