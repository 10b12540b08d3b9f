"""A line that is followed in a beam of its own, which turns with it."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from hydrotone.algorithms.arrays import ComplexArray, RealArray
from hydrotone.algorithms.beams.fan import Find
from hydrotone.algorithms.beams.field import Field
from hydrotone.algorithms.beams.nulling import null
from hydrotone.algorithms.beams.plan import MARGIN
from hydrotone.algorithms.detect.lofar import KEPT
from hydrotone.algorithms.detect.long_line import LongLine
from hydrotone.algorithms.detect.noise import COARSE

_RIVAL_STRENGTH = 1e4  # a null deeper than 40 dB would be finer than a rival's bearing is known
_QUICKEST, _SLOWEST = 2, 24  # spectra over which a slowness is averaged: as many as its level needs, within these
_AVERAGED_SNR = 15.0  # a fainter line is averaged until its slowness is about as good as that of one spectrum of this
_FIRST_TURNS = 3  # for a strong line, which bring it from the nearest beam to within a tenth of one
_LONGEST_STEP_RAD = 0.5  # rms phase across the array, so that noise cannot throw a beam off its lobe
_LEAST_MOMENT = 0.1  # rad^2: it holds still the parts of a slowness that the array cannot measure
_LONGEST_SLOWNESS = 1.1  # for a wrong speed of sound


class BeamLine:
    """Its beam is kept only for a strip of the spectrum, `MARGIN` points each side of it."""

    def __init__(self, number: int, field: Field, find: Find, end_s: float) -> None:
        self._field, self._first = field, find.place - MARGIN  # the strip's first point on the long grid
        self._strip = field.long.like(2 * MARGIN, KEPT, float(field.hz(self._first)))
        unit = find.boost * field.power_unit
        for power in find.history:
            self._strip.keep(power * unit)
        self.long = LongLine(number, self._strip, MARGIN, find.slope, find.height * unit)
        self.slowness, self._turning = find.slowness, np.zeros(3)
        self.age = 0  # in spectra
        self.shares: deque[float] = deque(maxlen=_SLOWEST)  # of its power across the array, that its beam lately held
        self._weights = np.zeros(len(field.good), np.complex64)
        self.is_there = self._measure(end_s)
        if self.is_there and self.long.shape.spectra <= _QUICKEST:  # one spectrum gives its bearing
            hz = float(field.hz(self.place))
            for _ in range(_FIRST_TURNS):
                self._turn(hz, *self._modes(hz, []))
            self.is_there = self._measure(end_s)

    @property
    def place(self) -> int:
        return self._first + self.long.follower.place

    @property
    def sure_place(self) -> int:
        return self._first + self.long.sure_place

    @property
    def extent(self) -> tuple[int, int]:
        """Its first and last point."""
        return self._first + self.long.shape.low, self._first + self.long.shape.high

    def height_at(self, place: int) -> float:
        """Its beam's recent power there over the noise, summed over the channels."""
        strip, own = self._strip, place - self._first
        return float(strip.powers[strip.rows(self.long.shape.spectra), own].mean()) - strip.median_at(own)

    def step(self, end_s: float, rivals: list["BeamLine"]) -> None:
        """Take the field's newest spectra, with nulls on the `rivals`. `is_there` then says if the line goes on."""
        field, self.age = self._field, self.age + 1
        self._centre()
        hz = float(field.hz(self.place))
        vectors, strengths = self._modes(hz, rivals)
        self._turn(hz, vectors, strengths)
        self._weights = null(field.steering(hz, self.slowness[None]), vectors, strengths)[0][0]
        strip = field.spectra.take(np.arange(self._first, self._first + 2 * MARGIN), axis=1, mode="clip")
        self._strip.keep(abs(self._weights.conj() @ strip) ** 2 * field.power_unit + 1e-36)
        self.is_there = self.long.follow(self._strip.ratio()) and self._measure(end_s)
        self.is_there &= 0 <= self.place < field.long.points

    def cancel(self, spectra: ComplexArray) -> None:
        """Turn its plane wave down to the noise in these spectra. Taking it out would leave a notch."""
        field, (low, high) = self._field, self.extent
        part = spectra[:, max(low, 0) : high + 1]
        heard = self._weights.conj() @ part
        noise = self.long.shape.noise / field.power_unit
        heard *= 1 - np.sqrt(noise / np.maximum(abs(heard) ** 2, noise))
        part -= np.outer(field.steering(field.hz(self.place), self.slowness), heard)

    def _measure(self, end_s: float) -> bool:
        field, hz = self._field, float(self._field.hz(self.place))
        doubt_rad = 1 / math.sqrt(2 * max(self.long.usual_snr, _AVERAGED_SNR))
        if not self.long.measure(end_s, field.amplitudes(hz, self.slowness, doubt_rad)):
            return False
        # The ratio that users know is that at a hydrophone.
        line, floor = self.long.measured, field.floor_at(self.place)
        self.arrival = field.arrival(hz, self.slowness)
        self.long.measured = replace(line, snr=line.power / floor, beam_snr=line.snr, arrival=self.arrival)
        return True

    def _centre(self) -> None:
        if points := int((self.long.follower.place - MARGIN) / (2 * COARSE)) * 2 * COARSE:
            self._first += points
            self._strip.move_origin(points)
            self.long.move_origin(points)

    def _modes(self, hz: float, rivals: list["BeamLine"]) -> tuple[ComplexArray, RealArray]:
        field = self._field
        block = field.modes.block_at(self.place)
        vectors, strengths = field.modes.vectors[block], field.modes.strengths[block]
        if not rivals:
            return vectors, strengths
        waves = field.steering(hz, np.array([rival.slowness for rival in rivals])).T
        scaled = np.hstack([vectors * np.sqrt(strengths), waves * np.sqrt(_RIVAL_STRENGTH / field.good.sum())])
        vectors, roots, _ = np.linalg.svd(scaled, full_matrices=False)
        return vectors.astype(np.complex64), roots**2

    def _turn(self, hz: float, vectors: ComplexArray, strengths: RealArray) -> None:
        """A Gauss-Newton step toward the plane wave that best fits the newest spectra, smoothed over time."""
        field, offsets = self._field, hz * self._field.offsets
        self.slowness = self.slowness + self._turning
        wave, heard = field.steering(hz, self.slowness), field.spectra[:, self.place]
        (weights,), (cuts,) = null(wave[None], vectors, strengths)
        slopes = 1j * offsets * wave[:, None]
        slopes -= np.outer(wave, weights.conj() @ slopes)  # what a change of amplitude cannot explain
        whitened = slopes - vectors @ (cuts[:, None] * (vectors.conj().T @ slopes))
        amplitude, channels = np.vdot(weights, heard), field.good.sum()
        usual = (self.long.shape.peak + self.long.shape.noise) / field.power_unit
        moments = (slopes.conj().T @ whitened).real / channels + _LEAST_MOMENT * np.eye(3)
        gradient = (amplitude.conjugate() * (heard @ whitened.conj())).real / channels
        step = np.linalg.solve(moments, gradient / max(usual, abs(amplitude) ** 2))
        share = 1 / max(min(self.long.shape.spectra, _SLOWEST, self.age), _QUICKEST)
        step *= share / max(share * float(np.sqrt(np.mean((offsets @ step) ** 2))) / _LONGEST_STEP_RAD, 1)
        # The rate of turn is critically damped, and waits until the first error of aim has gone.
        self._turning += step * (share / 4) * (self.age > 2 * _QUICKEST)
        self.slowness = self.slowness + step
        self.slowness /= max(float(np.linalg.norm(self.slowness)) / _LONGEST_SLOWNESS, 1)
