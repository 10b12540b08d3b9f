"""Shaft rate and blade count from a modulation spectrum.

The strongest line is some harmonic of the shaft. The other lines say which, and the harmonic that stands out is the
blade rate. Of two propellers, the one with the strongest line is told.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, IntArray, RealArray
from hydrotone.algorithms.demon.spectrum import Modulation

_SHAFT_HZ = (0.8, 60.0)
_MERCHANT_HZ = 7.5  # the fastest shaft of a merchant ship; small craft go on up
_LOWEST_BLADE_HZ = 4.0
_BLADES = (7, 6, 5, 4, 3)  # in the order tried: a sixth that stands over the third is six blades
# How often each harmonic of the shaft is the strongest, against the usual blade rates. It may be twice the blade rate.
_ORDER_CHANCES = {2: 0.5, 3: 1, 4: 1, 5: 1, 6: 0.7, 7: 0.3, 8: 0.3, 9: 0.1, 10: 0.2, 12: 0.15, 14: 0.05}
_SAME_SHAFT = 0.005  # the lines and the envelope are not measured over quite the same Doppler shift
_DRIVEN_ODDS = 7.0  # with these log odds, a lone line on a harmonic of the engine is enough
_WANDER = 5e-4  # how far a change of speed moves one harmonic's peak against another's
SURE, _FAINT = 6.2, 3.0  # in standard deviations: the strongest line, and any other
_SHAFT_LINE = 0.75  # the chance that the shaft rate itself shows
_FILLED = (0.02, 0.3, 0.7)  # and that another harmonic does, from an even propeller to a worn one
_ODDS = 3.5  # log odds needed of a shaft rate, against lines that fit by chance
_STANDS_OUT = 1.2
_LEAST_BLADE_SHARE = 0.4  # of the deepest line
_STEADY_SHARE = 0.1  # of a line's power, in each third of the time: a burst of pulses has none in some
_MAINS_HZ = np.array([50.0, 60.0, 100.0, 120.0])  # harmonics of hum in the band beat at these
_SPURS = 0.5  # and bring other beats up to this share of their depth
_SHOWN_SHARE = 0.125  # of the strongest line's depth, for a line to count as a second shaft's


@dataclass(frozen=True)
class Rates:
    """Each is None unless the evidence supports it."""

    shaft_hz: float | None = None
    blade_hz: float | None = None
    blades: int | None = None

    def __bool__(self) -> bool:
        return bool(self.shaft_hz or self.blade_hz)

    def is_like(self, other: "Rates", share: float = 0.03) -> bool:
        """Whether both may be of one propeller. A faint one is often given an octave off, or by one rate alone."""
        for one, two in (self.shaft_hz, other.shaft_hz), (self.blade_hz, other.blade_hz):
            if one and two:
                return any(abs(one / two / ratio - 1) < share for ratio in (0.5, 1, 2))
        shaft_hz, blade_hz = self.shaft_hz or other.shaft_hz, self.blade_hz or other.blade_hz
        if not (self and other and shaft_hz and blade_hz):
            return False
        return any(abs(blade_hz / shaft_hz / blades - 1) < share for blades in _BLADES)


@dataclass(frozen=True)
class _Peaks:
    """Arrays with a value for each peak."""

    frequency_hz: RealArray
    error_hz: RealArray  # the most that it may be off
    deviations: RealArray
    depth: RealArray
    depth_error: RealArray
    noise_per_hz: RealArray  # how thickly noise alone makes peaks as high
    steady: BoolArray

    @property
    def strongest(self) -> int:
        return int(self.deviations.argmax())

    @property
    def strongest_hz(self) -> float:
        return float(self.frequency_hz[self.strongest])

    def harmonics(self, order: int) -> tuple[IntArray, RealArray]:
        """Each one's harmonic number (0 for none) if the strongest is number `order`, and the tolerance in Hz."""
        rate_hz = self.strongest_hz / order
        number = np.round(self.frequency_hz / rate_hz).astype(int)
        tolerance_hz = np.hypot(self.error_hz, self.error_hz[self.strongest] * number / order)
        return np.where(np.abs(self.frequency_hz - number * rate_hz) <= tolerance_hz, number, 0), tolerance_hz


def propeller_rates(spectrum: Modulation, engines_hz: Sequence[float] = ()) -> Rates:
    """The rates, as heard: the Doppler shift is in them. A line with no shaft harmonics is taken as the blade rate.

    `engines_hz` are the fundamentals of the ship's lines. One that drives the shaft directly turns at its rate.
    """
    peaks = _find_peaks(spectrum)
    if peaks.deviations.max(initial=0) < SURE or not peaks.steady[peaks.strongest]:
        return Rates()
    order, is_driven = _order_of_strongest(peaks, engines_hz)
    number, _ = peaks.harmonics(order)
    weight = number / peaks.error_hz**2
    rate_hz = float(weight @ peaks.frequency_hz / (weight @ number))
    depths = np.array([0, *(peaks.depth[number == k].max(initial=0) for k in range(1, 3 * max(_BLADES)))])
    blades = _blades(depths, float(np.median(peaks.depth_error[number > 0])))
    if blades and rate_hz <= _SHAFT_HZ[1]:
        return Rates(rate_hz, rate_hz * blades, blades)
    if _is_pulse_train(depths):
        return Rates()
    if order > 2 or is_driven or (order == 2 and depths[1:6].all()):
        return Rates(shaft_hz=rate_hz)
    # Two lines an octave apart may be the blade rate and its double, or half of it, but hardly two blades.
    return Rates(blade_hz=peaks.strongest_hz) if peaks.strongest_hz >= _LOWEST_BLADE_HZ else Rates()


def _order_of_strongest(peaks: _Peaks, engines_hz: Sequence[float]) -> tuple[int, bool]:
    """Which harmonic of the shaft it is, and whether an engine turns at that shaft's rate."""
    orders = [order for order in _ORDER_CHANCES if _SHAFT_HZ[0] <= peaks.strongest_hz / order <= _SHAFT_HZ[1]]
    driven = [order for order in orders if any(_drives(hz, peaks.strongest_hz / order) for hz in engines_hz)]
    odds = {1: _ODDS} | {order: _odds(peaks, order) + _DRIVEN_ODDS * (order in driven) for order in orders}
    order = _untangle(peaks, max(odds, key=odds.__getitem__))
    return order, order in driven


def _is_pulse_train(depths: RealArray) -> bool:
    """Clicks and pings make a level comb: a long one, or a short one that falls away from its first harmonic."""
    level = np.count_nonzero(depths > depths.max() / 2)
    return bool(level >= 8 or (level >= 4 and not 0 < depths[1] < depths.max() / _STANDS_OUT))


def _drives(engine_hz: float, shaft_hz: float) -> bool:
    return shaft_hz <= _MERCHANT_HZ and abs(engine_hz / shaft_hz - 1) < _SAME_SHAFT


def _find_peaks(spectrum: Modulation) -> _Peaks:
    deviations, level = spectrum.deviations(), np.log(spectrum.power + 1e-30)
    at = 1 + np.flatnonzero((level[1:-1] > level[:-2]) & (level[1:-1] >= level[2:]) & (deviations[1:-1] > _FAINT))
    before, top, after = level[at - 1], level[at], level[at + 1]
    frequency_hz = (at + (before - after) / (2 * (before - 2 * top + after))) * spectrum.step_hz
    hum = (np.abs(frequency_hz[:, None] / _MAINS_HZ - 1) < 0.002).any(axis=1)
    kept = (frequency_hz >= max(_SHAFT_HZ[0], 2 * spectrum.resolution_hz)) & ~hum
    depth = np.sqrt(spectrum.power[at] - spectrum.floor[at])
    kept &= depth > _SPURS * depth[hum & (deviations[at] > SURE)].max(initial=0)
    at, frequency_hz, depth = at[kept], frequency_hz[kept], depth[kept]
    depth_error = np.sqrt(spectrum.floor[at] / spectrum.averages)
    error_hz = np.hypot(2 * spectrum.resolution_hz * depth_error / depth, _WANDER * frequency_hz + 0.005)
    noise_per_hz = np.exp(-(deviations[at] ** 2) / 2) / spectrum.resolution_hz
    least = spectrum.power if spectrum.least is None else spectrum.least
    steady = least[at] > _STEADY_SHARE * depth**2
    return _Peaks(frequency_hz, error_hz, deviations[at], depth, depth_error, noise_per_hz, steady)


def _odds(peaks: _Peaks, order: int) -> float:
    """Log odds that the strongest line is harmonic `order` of a shaft, and not a fundamental among unrelated peaks."""
    number, tolerance_hz = peaks.harmonics(order)
    # A peak may lie on a harmonic by chance, as noise or as one of the like lines that this shaft leaves unexplained.
    reach_hz = max(2 * peaks.strongest_hz, 20.0)
    strays = (number == 0) & (peaks.frequency_hz < reach_hz) & (peaks.deviations > _FAINT + 1)
    like = np.count_nonzero(peaks.depth[strays] > peaks.depth[:, None] / 2, axis=1)
    chance = np.minimum(2 * tolerance_hz * ((like + 0.3) / reach_hz + peaks.noise_per_hz), 1)
    teeth = np.array([k for k in range(1, max(2 * order, 8)) if k % order])
    surprise = ((number == teeth[:, None]) / chance).max(axis=1)
    filled = np.where(teeth == 1, _SHAFT_LINE, np.array(_FILLED)[:, None])
    return math.log((1 - filled + filled * surprise).prod(axis=1).mean() * _ORDER_CHANCES[order])


def _untangle(peaks: _Peaks, order: int) -> int:
    """Two shafts whose rates are in a simple ratio look like one slower shaft. If so, the order on the true one."""
    number, _ = peaks.harmonics(order)
    shown = number[(peaks.depth > _SHOWN_SHARE * peaks.depth[peaks.strongest]) & (peaks.deviations > _FAINT + 1)]
    for blades in sorted(_BLADES):
        shaft, rest = divmod(order, blades)
        if not rest and shaft > 1 and shaft in shown and math.gcd(*shown[shown % shaft > 0].tolist()) > 1:
            return blades
    return order


def _blades(depths: RealArray, error: float) -> int | None:
    """The harmonic that stands clear of all but its own multiples and the first two, which a bent shaft makes."""
    numbers = np.arange(len(depths))
    for blades in _BLADES:
        # Harmonics that simply fall away have their third as the highest of the rest.
        rival = depths[(numbers % blades > 0) & (numbers >= min(blades - 1, 3))].max()
        if depths[blades] > max(_STANDS_OUT * rival, rival + 2 * error, 4 * error, _LEAST_BLADE_SHARE * depths.max()):
            return blades
    return None
