"""The sound across the array in the newest long window."""

import math

import numpy as np
from numpy.typing import ArrayLike

from hydrotone.algorithms.arrays import BoolArray, ComplexArray, RealArray
from hydrotone.algorithms.beams.modes import Modes
from hydrotone.algorithms.beams.nulling import null
from hydrotone.algorithms.bearings.aperture import Aperture
from hydrotone.algorithms.bearings.arrival import Arrival
from hydrotone.algorithms.bearings.verdict import WORST_ERROR_RAD
from hydrotone.algorithms.detect.lofar import LongSpectra
from hydrotone.algorithms.detect.noise import COARSE
from hydrotone.algorithms.ignore import MAINS

_GAIN_POINTS = 4000  # that measure each channel's gain to 1 %
_NEARLY_RAD, _PLANE = 0.4, 0.1  # rms phase across the array; and its width over its length
_LOUDEST = 2.0  # times the usual channel's amplitude: a louder one is noisy, and does not raise the level of a line


class Field:
    """`spectra` (channels by points) have equal gains and a usual amplitude of 1. Bad channels are zero."""

    def __init__(self, positions: RealArray, sound_speed: float, long: LongSpectra) -> None:
        self.long, self.aperture = long, Aperture(positions)
        self.offsets = ((positions - positions.mean(axis=0)) * (math.tau / sound_speed)).astype(np.float32)  # rad/Hz
        self._length_rad_hz = self.aperture.length_m * math.tau / sound_speed
        level = self.offsets[:, :2] * (not self.aperture.vertical)
        self._level_moments = level.T @ level / len(level)
        self.modes = Modes(len(positions), len(positions), long.points, long.whole_cell)
        self.spectra: ComplexArray
        self.good: BoolArray
        self.scales: RealArray  # channels: from the input to `spectra`
        self.gains: RealArray  # channels: from a beam's amplitude to each one's
        self.power_unit: float  # from a beam's power to the sum over the channels

    def renew(self, good: BoolArray, with_modes: bool) -> None:
        amplitudes, self.good = self.long.amplitudes, good
        band = amplitudes[:, self.long.grid.band]
        gains = np.exp(np.log(abs(band[:, :: band.shape[1] // _GAIN_POINTS + 1]) + 1e-18).mean(axis=1))
        self.scales, self.gains = good / gains, good * np.minimum(gains, _LOUDEST * np.median(gains[good]))
        self.power_unit = float((self.gains.astype(float) ** 2).sum())
        self.spectra = amplitudes * self.scales[:, None]
        if good.sum() != self.modes.good_channels:
            self.modes = Modes(len(good), int(good.sum()), self.long.points, self.long.whole_cell)
        if with_modes or not self.modes.is_fitted:
            self.modes.fit(self.spectra)

    def hz(self, place: ArrayLike) -> RealArray:
        return np.asarray(self.long.first_hz + self.long.step_hz * np.asarray(place))

    def floor_at(self, place: int) -> float:
        """The noise in 1 Hz at the hydrophones, summed over them."""
        return float(self.long.noise.floor.take(place // COARSE, mode="clip"))

    def steering(self, frequency_hz: ArrayLike, slownesses: RealArray) -> ComplexArray:
        """Plane waves of amplitude 1 on the good channels: the frequencies' shape, by the slownesses', by channels."""
        return plane_waves(self.offsets, frequency_hz, slownesses) * self.good

    def weights(self, frequency_hz: RealArray, slowness: RealArray) -> ComplexArray:
        """Those of one adaptive beam on `spectra`, frequencies by channels."""
        modes = self.modes
        blocks = modes.block_at((frequency_hz - self.long.first_hz) / self.long.step_hz)
        steering = self.steering(frequency_hz, slowness[None])
        return null(steering, modes.vectors[blocks], modes.strengths[blocks])[0][:, 0]

    def arrival(self, frequency_hz: float, slowness: RealArray) -> Arrival:
        return Arrival(slowness[:2], self._level_moments * frequency_hz**2)

    def amplitudes(self, frequency_hz: float, slowness: RealArray, doubt_rad: float) -> ComplexArray:
        """A plane wave as the input has it. One that is nearly in phase, or nearly on the horizon, is made so.

        `doubt_rad` is the rms error of its phases. If that leaves no direction worth giving, the amplitudes are zero.
        """
        if doubt_rad > WORST_ERROR_RAD * frequency_hz * self._length_rad_hz:
            return np.zeros(len(self.gains), np.complex64)
        if MAINS.covers(frequency_hz) and np.std(frequency_hz * self.offsets @ slowness) < _NEARLY_RAD:
            return self.gains.astype(np.complex64)  # so that hum is known for what it is
        level = slowness[:2] / max(float(np.linalg.norm(slowness[:2])), 1e-9)
        miss, shape = frequency_hz * (level - slowness[:2]), self.aperture
        if not (shape.solid or shape.vertical) and miss @ self._level_moments @ miss < _NEARLY_RAD**2:
            slowness = np.append(level, 0) if shape.width_m > _PLANE * shape.length_m else slowness
        return np.asarray(self.steering(frequency_hz, slowness) * self.gains)


def plane_waves(offsets: RealArray, frequency_hz: ArrayLike, slownesses: RealArray) -> ComplexArray:
    phases = np.multiply.outer(np.asarray(frequency_hz, np.float32), slownesses.astype(np.float32) @ offsets.T)
    waves = np.empty(phases.shape, np.complex64)
    waves.real, waves.imag = np.cos(phases), np.sin(phases)  # far quicker than a complex exponential
    return waves
