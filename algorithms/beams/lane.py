"""The long lane in beams. Known lines are followed and cancelled, and what is left is whitened and searched."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hydrotone.algorithms.arrays import ComplexArray
from hydrotone.algorithms.beams.fan import Fan, Find
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.beams.line import BeamLine
from hydrotone.algorithms.beams.plan import SEARCH_EVERY, Plan
from hydrotone.algorithms.detect.lofar import summed_power
from hydrotone.algorithms.detect.spectra import NOISE_SPECTRA, looks_in

MOST_LINES = 500  # which take an eighth of a core. Any more are found only if the mean over the channels hears them
_FAINTEST_TWIN = 0.01  # of a line's power: errors of gain and position leave about this much of it in other beams
_SHADOW = 0.1  # of a new line's power: a known one with less than this at its frequency cannot be its cause
_TWIN_SPECTRA = 5  # in which the known line has been cancelled, before another may start beside it
_LEAST_SHARE = 0.5  # of the power that is left across the channels, which a twin must explain
_CHANCE = 0.003  # that what is left is no plane wave, and one of the beams explains it all the same


class BeamLane:
    """`false_lines` are those allowed in 1 Hz in one second, in all the beams together."""

    def __init__(self, field: Field, plan: Plan, false_lines: float, numbers: Iterator[int]) -> None:
        self._field, self._numbers = field, numbers
        self.fans = [
            Fan(field, sector, plan.steered_points, false_lines / len(sector.cover.slownesses))
            for sector in plan.sectors
        ]
        self._whitened: ComplexArray  # what is searched, channels by points
        self._left = field.long.like(field.long.points, NOISE_SPECTRA, every=SEARCH_EVERY)  # its mean power
        self._beams = max(len(fan.slownesses) for fan in self.fans)
        self.lines: list[BeamLine] = []

    @property
    def is_full(self) -> bool:
        return len(self.lines) >= MOST_LINES

    def step(self, end_s: float, will_seek: bool) -> None:
        """Take the field's newest spectra. At every `SEARCH_EVERY`th step, `seek` in each of the fans must follow."""
        self._follow(end_s)
        if will_seek:
            self._whiten()
        for line, near in zip(self.lines, _neighbours(self.lines), strict=True):
            self._judge(line, is_alone=not near)

    def seek(self, fan: Fan, end_s: float) -> None:
        for find in fan.seek(self._whitened):
            if self.is_full:
                break
            if self._is_new(find) and (line := BeamLine(next(self._numbers), self._field, find, end_s)).is_there:
                self.lines.append(line)
                self._judge(line, is_alone=False)

    def _whiten(self) -> None:
        field, channels = self._field, int(self._field.good.sum())
        left = field.spectra.copy() if self.lines else field.spectra
        for line in self.lines:
            line.cancel(left)
        self._whitened = field.modes.whiten(left)
        self._left.keep(summed_power(self._whitened) / channels + 1e-20, np.full(1, channels, np.float32))

    def _follow(self, end_s: float) -> None:
        known, self.lines = self.lines, []
        neighbours = _neighbours(known)
        for line, near in zip(known, neighbours, strict=True):
            line.step(end_s, [other for other in near if other.arrival.is_apart(line.arrival)])
        for line, near in zip(known, neighbours, strict=True):  # the oldest first
            if line.is_there and not any(self._explains(other, line) for other in near if other.is_there):
                self.lines.append(line)
            else:
                line.is_there = False
                for fan in self.fans if line.long.is_faint else ():
                    fan.expect(line.sure_place, line.slowness)

    def _explains(self, other: BeamLine, line: BeamLine) -> bool:
        """Whether a line has run into an older one on its own bearing, or is only what another leaks."""
        if not other.extent[0] <= line.place <= other.extent[1]:
            return False
        if not other.arrival.is_apart(line.arrival):
            return other.age >= line.age
        return line.long.shape.peak < _FAINTEST_TWIN * other.height_at(line.place)

    def _is_new(self, find: Find) -> bool:
        """Within a known line, a new one must come from another bearing, and be no side lobe or stray path of it."""
        field, height = self._field, find.height * find.boost * self._field.power_unit
        arrival = field.arrival(float(field.hz(find.place)), find.slowness)
        for line in self.lines:
            if line.extent[0] <= find.place <= line.extent[1]:
                if line.age <= _TWIN_SPECTRA or not line.arrival.is_apart(arrival):
                    return False
                own = line.height_at(find.place)
                if height < _FAINTEST_TWIN * own or (own > _SHADOW * height and not self._is_plane(find)):
                    return False
        return True

    def _is_plane(self, find: Find) -> bool:
        """Whether its beam holds most of what all the channels have left at its frequency, beyond doubt."""
        excess, doubt = self._left_at(find.place)
        own = float(find.history[-_TWIN_SPECTRA:, find.history.shape[1] // 2].mean())
        own -= self._left.median_at(find.place) / self._field.good.sum()
        return bool(own > self._least_share() * (max(excess, own) + doubt))

    def _judge(self, line: BeamLine, is_alone: bool) -> None:
        """A known line is cancelled, so what is left at its frequency is what its plane wave does not explain."""
        excess, doubt = self._left_at(line.place)
        own, measured = line.height_at(line.place) / self._field.power_unit, line.long.measured
        share = own / (own + excess - doubt) if own > 0 and doubt < excess else 1.0
        if line.age <= _TWIN_SPECTRA or share < self._least_share():
            measured.arrival = replace(line.arrival, is_plane=False)
        if line.age > _TWIN_SPECTRA:
            line.shares.append(share if is_alone else 1.0)
            # What another sound leaves in passing is not the line's. Nor is more than any pattern leaves its best beam.
            share = statistics.median(line.shares)
            share = share if share > 1 / self._field.good.sum() else 1.0
            measured.power, measured.snr = measured.power / share, measured.snr / share
            if share < _LEAST_SHARE:
                measured.amplitudes = np.zeros_like(measured.amplitudes)  # which have no direction

    def _left_at(self, place: int) -> tuple[float, float]:
        """The power over the noise that a channel lately has left there, and two deviations of that."""
        left, noise = self._left, self._left.median_at(place)
        excess = float(left.powers[left.rows(_TWIN_SPECTRA), place].mean()) - noise
        return excess, 2 * noise / math.sqrt(self._field.good.sum() * looks_in(_TWIN_SPECTRA))

    def _least_share(self) -> float:
        """With few channels, one of many beams explains most of anything."""
        return max(_LEAST_SHARE, 1 - (_CHANCE / self._beams) ** (1 / max(int(self._field.good.sum()) - 2, 0.1)))


def _neighbours(lines: list[BeamLine]) -> list[list[BeamLine]]:
    """For each line, the others within whose extent it lies."""
    lows, highs = np.array([line.extent for line in lines], int).reshape(-1, 2).T
    places = np.array([line.place for line in lines], int)[:, None]
    covers = (lows <= places) & (places <= highs) & ~np.eye(len(lines), dtype=bool)
    return [[lines[i] for i in np.flatnonzero(row)] for row in covers]
