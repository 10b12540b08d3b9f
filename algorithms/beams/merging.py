"""One measurement of each line, from whichever of the mean and the beams hears it best."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from hydrotone.algorithms.beams.echoes import DOPPLER_SHARE
from hydrotone.algorithms.beams.listener import Heard
from hydrotone.algorithms.detect.comparison import BLEND_CELLS, SAME_CELLS
from hydrotone.algorithms.detect.lofar import WINDOWS
from hydrotone.algorithms.detect.measurement import Lines, Measurement

_SAME_LONG_CELLS = 2.0  # a long window's main lobe
_CLEAR_SNR = 4.0  # from here on the mean gives the better level and bearing, since it needs no plane wave
_AGREED_SHARE = 0.25  # of a line's power: the mean reads a line at its threshold up to 4 dB high
_RIVAL_SHARE = 0.5  # of a line's power: another beam that has as much may be the one that it comes from
_ECHO_SHARE = 0.1  # of a line's power: a steep path has less
_SKIRT_CELLS, _SKIRT_SHARE = 5.0, 0.01  # a beam's changing weights spread what leaks in this far, and this weakly


class _ByFrequency:
    def __init__(self, lines: Iterable[Measurement]) -> None:
        self._lines = sorted(lines, key=lambda line: line.frequency_hz)
        self._hz = [line.frequency_hz for line in self._lines]

    def near(self, line: Measurement, reach_hz: float) -> list[Measurement]:
        low, high = (bisect(self._hz, line.frequency_hz + side * reach_hz) for side in (-1, 1))
        return self._lines[low:high]


def without_echoes(beams: list[Measurement], mean: Lines) -> list[Measurement]:
    """A ship's paths shift each line by different amounts, and beams hear the weak ones too.

    So a line beside a far stronger one counts only as a plane wave from another bearing.
    """
    lines, kept = _ByFrequency([*beams, *mean.short, *mean.long]), []
    for line in beams:
        near = lines.near(line, DOPPLER_SHARE * line.frequency_hz)
        louder = [each for each in near if _ECHO_SHARE * each.power > line.power]
        assert line.arrival
        is_apart = all(each.arrival.is_apart(line.arrival, may_be_steep=True) for each in louder if each.arrival)
        if not louder or (line.arrival.is_plane and is_apart):
            kept.append(line)
    return kept


def long_lines(mean: list[Measurement], beams: list[Measurement], window_s: float) -> list[Measurement]:
    """A line that both have takes the beam's path, so that it stays one path whichever of them measures it."""
    in_mean, twins, lines = _ByFrequency(mean), defaultdict[int, list[Measurement]](list), []
    for line in sorted(beams, key=lambda each: -each.power):
        nearest = _nearest(in_mean.near(line, _SKIRT_CELLS / window_s), line)
        if not nearest or _miss_hz(nearest, line) > _SAME_LONG_CELLS / (WINDOWS * window_s) + nearest.width_hz:
            lines.append(line)
        elif all(_is_apart(line, other) for other in twins[nearest.path]):
            twins[nearest.path].append(line)
    for line in mean:
        own = twins[line.path]
        if len(own) > 1 or (own and line.snr < _CLEAR_SNR and own[0].power > _AGREED_SHARE * line.power):
            lines += own
        else:
            lines.append(replace(line, path=own[0].path) if own else line)
    return lines


def short_lines(mean: Lines, steered: list[Heard], long: list[Measurement], window_s: float) -> list[Measurement]:
    """The mean's lines, and those of the steered beams that are not what a louder line leaks into them."""
    if not steered:
        return mean.short
    reach_hz, kept = _SKIRT_CELLS / window_s, list[tuple[Measurement, Heard]]()
    mean_short, mean_long, in_beams = (_ByFrequency(each) for each in (mean.short, mean.long, long))
    heard = [(line, beam) for beam in steered for line in beam.lines]
    for line, beam in sorted(heard, key=lambda each: -each[0].power):
        near = in_beams.near(line, reach_hz)
        others = mean_short.near(line, reach_hz) + [each for each in near if _is_apart(each, line)]
        others += [
            each
            for each in mean_long.near(line, reach_hz)
            if each.snr > _CLEAR_SNR or _ECHO_SHARE * each.power > line.power
        ]
        others += [each for each, own in kept if own is not beam]
        if any(_could_leak(other, line, window_s) for other in others):
            continue
        same = _nearest([each for each in near if not _is_apart(each, line)], line)
        if same and _miss_hz(same, line) * window_s < SAME_CELLS:
            kept.append((replace(line, amplitudes=same.amplitudes), beam))  # a line's own bearing is the better one
        elif (line.steady or line.sweeping) and not beam.is_young:  # a passing ship makes ridges leap in a beam
            kept.append((replace(line, arrival=None), beam))
    return mean.short + [line for line, _ in kept]


def _could_leak(other: Measurement, line: Measurement, window_s: float) -> bool:
    cells = _miss_hz(other, line) * window_s
    if cells < BLEND_CELLS:
        return other.power > _RIVAL_SHARE * line.power
    return cells < _SKIRT_CELLS and line.power < _SKIRT_SHARE * other.power


def _nearest(lines: list[Measurement], line: Measurement) -> Measurement | None:
    return min(lines, key=lambda each: _miss_hz(each, line), default=None)


def _miss_hz(one: Measurement, other: Measurement) -> float:
    return abs(one.frequency_at(other.middle_s) - other.frequency_hz)


def _is_apart(one: Measurement, other: Measurement) -> bool:
    return bool(one.arrival and other.arrival and one.arrival.is_apart(other.arrival))
