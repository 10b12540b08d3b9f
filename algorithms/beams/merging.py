"""One measurement of each line, from whichever of the mean and the beams hears it best."""

from bisect import bisect
from dataclasses import replace

from hydrotone.algorithms.beams.echoes import DOPPLER_SHARE
from hydrotone.algorithms.beams.listener import Heard
from hydrotone.algorithms.detect.comparison import BLEND_CELLS, SAME_CELLS
from hydrotone.algorithms.detect.lofar import WINDOWS
from hydrotone.algorithms.detect.measurement import Lines, Measurement

_SAME_LONG_CELLS = 2.0  # a long window's main lobe
_CLEAR_SNR = 4.0  # from here on the mean gives the better level and bearing, since it needs no plane wave
_PLANE_SHARE = 0.5  # of a line's power: if a beam has less, the line is no plane wave
_ECHO_SHARE = 0.1  # of a line's power
_SKIRT_CELLS, _SKIRT_SHARE = 5.0, 0.01  # a beam's changing weights spread what leaks in this far, and this weakly


def without_echoes(beams: list[Measurement], mean: Lines) -> list[Measurement]:
    """A ship's paths shift each line by different amounts, and beams hear the weak ones too.

    So a line beside a far stronger one counts only as a plane wave from another bearing.
    """
    lines = sorted([*beams, *mean.short, *mean.long], key=_hz)
    kept = []
    for line in beams:
        low, high = (bisect(lines, _hz(line) * (1 + side * DOPPLER_SHARE), key=_hz) for side in (-1, 1))
        louder = [each for each in lines[low:high] if _ECHO_SHARE * each.power > line.power]
        assert line.arrival
        is_apart = all(each.arrival.is_apart(line.arrival, may_be_steep=True) for each in louder if each.arrival)
        if not louder or (line.arrival.is_plane and is_apart):
            kept.append(line)
    return kept


def long_lines(mean: list[Measurement], beams: list[Measurement], window_s: float) -> list[Measurement]:
    """A line that both have takes the beam's path, so that it stays one path whichever of them measures it."""
    twins: list[list[Measurement]] = [[] for _ in mean]
    lines = []
    for line in beams:
        misses = [(_miss_hz(other, line), i) for i, other in enumerate(mean)]
        miss_hz, nearest = min(misses, default=(0.0, None))
        if nearest is not None and miss_hz < _SAME_LONG_CELLS / (WINDOWS * window_s) + mean[nearest].width_hz:
            twins[nearest].append(line)
        else:
            lines.append(line)
    for line, own in zip(mean, twins, strict=True):
        own.sort(key=lambda each: -each.power)
        apart = [each for i, each in enumerate(own) if all(_is_apart(each, other) for other in own[:i])]
        if len(apart) > 1 or (own and line.snr < _CLEAR_SNR and own[0].power > _PLANE_SHARE * line.power):
            lines += apart
        else:
            lines.append(replace(line, path=own[0].path) if own else line)
    return lines


def short_lines(mean: Lines, steered: list[Heard], long: list[Measurement], window_s: float) -> list[Measurement]:
    """The mean's lines, and those of the steered beams that are not what a louder line leaks into them."""
    kept: list[tuple[Measurement, Heard]] = []
    heard = [(line, beam) for beam in steered for line in beam.lines]
    for line, beam in sorted(heard, key=lambda each: -each[0].power):
        elsewhere = [each for each in long if _is_apart(each, line)] + [each for each, own in kept if own is not beam]
        elsewhere += [each for each in mean.long if _ECHO_SHARE * each.power > line.power]
        if any(_could_leak(other, line, window_s) for other in mean.short + elsewhere):
            continue
        same = [each for each in long if _miss_hz(each, line) * window_s < SAME_CELLS and not _is_apart(each, line)]
        if own := min(same, key=lambda each: _miss_hz(each, line), default=None):
            kept.append((replace(line, amplitudes=own.amplitudes), beam))  # a line's own bearing is the better one
        elif (line.steady or line.sweeping) and not beam.is_young:  # a passing ship makes ridges leap in a beam
            kept.append((replace(line, arrival=None), beam))
    return mean.short + [line for line, _ in kept]


def _could_leak(other: Measurement, line: Measurement, window_s: float) -> bool:
    cells = _miss_hz(other, line) * window_s
    if cells < BLEND_CELLS:
        return other.power > _PLANE_SHARE * line.power
    return cells < _SKIRT_CELLS and line.power < _SKIRT_SHARE * other.power


def _miss_hz(one: Measurement, other: Measurement) -> float:
    return abs(one.frequency_at(other.middle_s) - other.frequency_hz)


def _is_apart(one: Measurement, other: Measurement) -> bool:
    return bool(one.arrival and other.arrival and one.arrival.is_apart(other.arrival))


def _hz(line: Measurement) -> float:
    return line.frequency_hz
