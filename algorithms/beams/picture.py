"""Power over direction and frequency, to be looked at."""

import math

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.beams.lane import BeamLane
from hydrotone.algorithms.beams.record import Record
from hydrotone.algorithms.beams.survey import Picture
from hydrotone.algorithms.bearings import Beamformer

_MOST_POINTS = 1024
_IN_ITS_BEAM = 0.7  # the correlation with a line's plane wave, within which a direction shows it


class Painter:
    """The beams' noise is the record's. On it stand the fan's peaks, and the known lines without their side lobes."""

    def __init__(self, field: Field, former: Beamformer, lane: BeamLane) -> None:
        self._field, self._lane, band = field, lane, field.long.grid.band
        self._first_deg, self._step = former.first_deg, 1
        self._sides = former.axis, former.mirror
        if former.mirror:
            self._first_deg = round(field.aperture.broadside_deg) - 90
        elif former.axis == "bearing":
            self._step = 2
        first = round(self._first_deg - former.first_deg)
        self._looks = np.arange(first, first + (181 if self._step == 1 else 360)) % len(former.looks)
        self._slownesses = former.looks[self._looks]
        self._pooled = 2 ** math.ceil(math.log2(max((band.stop - band.start) / _MOST_POINTS, field.long.whole_cell)))
        self._starts = np.arange(band.start, band.stop, self._pooled)
        self._nearest = [self._alike(fan.sector.stop, fan.slownesses).argmax(axis=1) for fan in lane.fans]

    def paint(self, record: Record) -> Picture:
        field, long, starts = self._field, self._field.long, self._starts
        noise = 10 ** (record.over_noise_db[:, self._looks] / 10) * field.modes.noise[record.blocks, None]
        noise *= field.power_unit * long.bandwidth_hz / field.good.sum()
        place = np.interp(starts + self._pooled / 2, field.modes.centres[record.blocks], np.arange(len(noise)))
        below, part = place.astype(int), (place % 1).astype(np.float32)[:, None]
        power = noise[below] * (1 - part) + noise[np.minimum(below + 1, len(noise) - 1)] * part
        for fan, nearest in zip(self._lane.fans, self._nearest, strict=True):
            own = (starts >= fan.sector.first) & (starts < fan.sector.stop)
            power[own] *= np.maximum.reduceat(fan.over_noise(), starts[own] - fan.sector.first, axis=1).T[:, nearest]
        for line in self._lane.lines:
            if 0 <= (point := (line.place - starts[0]) // self._pooled) < len(power):
                alike = self._alike(line.place, line.slowness[None])[:, 0]
                shown = alike >= _IN_ITS_BEAM * alike.max()
                power[point, shown] = np.maximum(
                    power[point, shown], line.long.measured.power * alike[shown] / alike.max()
                )
        power = power.T.reshape(-1, self._step, len(power)).max(axis=1)
        first_hz, first_deg = (
            float(field.hz(starts[0] + (self._pooled - 1) / 2)),
            self._first_deg + (self._step - 1) / 2,
        )
        return Picture(power, first_hz, self._pooled * long.step_hz, first_deg, float(self._step), *self._sides)

    def _alike(self, place: int, slownesses: RealArray) -> RealArray:
        """Directions by slownesses."""
        field, hz = self._field, self._field.hz(place)
        return np.asarray(abs(field.steering(hz, self._slownesses) @ field.steering(hz, slownesses).conj().T) ** 2)
