"""Shaft rate and blade count from a modulation spectrum.

The strongest line is some harmonic of the shaft. The other lines say which, and the harmonic that stands out is the
blade rate. Of two propellers, the one with the strongest line is told.
"""

import math
from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.demon.spectrum import Modulation

_SHAFT_HZ = (0.8, 60.0)
_LOWEST_BLADE_HZ = 4.0
_MOST_BLADES = 9
_HIGHEST_ORDER = 14  # of the strongest line: twice the blade rate of seven blades
_SURE, _FAINT = 6.5, 3.0  # in standard deviations: the strongest line, and any other
_SHAFT_LINE = 0.8  # the chance that the shaft rate itself shows
_FILLED = (0.05, 0.6)  # and that another harmonic does, for an even propeller and for a worn one
_ODDS = 4.0  # log odds needed of a shaft rate, against lines that fit by chance
_STANDS_OUT = 1.2
_MAINS_HZ = np.array([50.0, 60.0, 100.0, 120.0])  # harmonics of hum in the band beat at these


@dataclass(frozen=True)
class Rates:
    """Each is None unless the evidence supports it."""

    shaft_hz: float | None = None
    blade_hz: float | None = None
    blades: int | None = None


def propeller_rates(spectrum: Modulation) -> Rates:
    frequency_hz, deviations = _peaks(spectrum)
    if not len(deviations) or deviations.max() < _SURE:
        return Rates()
    depth = np.sqrt(np.maximum(spectrum.power - spectrum.floor, 0))
    strongest_hz = float(frequency_hz[deviations.argmax()])
    orders = [order for order in range(2, _HIGHEST_ORDER + 1) if _SHAFT_HZ[0] <= strongest_hz / order <= _SHAFT_HZ[1]]
    odds = {1: _ODDS} | {order: _odds(spectrum, frequency_hz, deviations, strongest_hz, order) for order in orders}
    order = max(odds, key=odds.__getitem__)
    rate_hz = strongest_hz / order

    harmonic, fits = _harmonics(spectrum, frequency_hz, rate_hz, order)
    depths = np.zeros(2 * _HIGHEST_ORDER + 1)  # by harmonic number
    fits &= harmonic < len(depths)
    points = np.round(frequency_hz / spectrum.step_hz).astype(int)
    np.maximum.at(depths, harmonic[fits], depth[points[fits]])
    error = math.sqrt(np.median(spectrum.floor[points[fits]]) / spectrum.averages)
    blades = _blades(depths, error)
    if blades and rate_hz <= _SHAFT_HZ[1] and (order > 1 or blades > 2):
        return Rates(rate_hz, rate_hz * blades, blades)
    if order > 1:
        return Rates(shaft_hz=rate_hz)
    return Rates(blade_hz=rate_hz) if rate_hz >= _LOWEST_BLADE_HZ else Rates()


def _peaks(spectrum: Modulation) -> tuple[Array, Array]:
    """Frequencies, refined between the points, and heights in standard deviations."""
    deviations, level = spectrum.deviations(), np.log(spectrum.power + 1e-30)
    at = 1 + np.flatnonzero((level[1:-1] > level[:-2]) & (level[1:-1] >= level[2:]) & (deviations[1:-1] > _FAINT))
    before, top, after = level[at - 1], level[at], level[at + 1]
    frequency_hz = (at + (before - after) / (2 * (before - 2 * top + after))) * spectrum.step_hz
    hum = (np.abs(frequency_hz[:, None] / _MAINS_HZ - 1) < 0.002).any(axis=1)
    kept = (frequency_hz >= max(_SHAFT_HZ[0], 2 * spectrum.resolution_hz)) & ~hum
    return frequency_hz[kept], deviations[at[kept]]


def _tolerance_hz(spectrum: Modulation, harmonic: Array, order: int) -> Array:
    """The error of a faint line, with that of the strongest line carried out to it."""
    return np.asarray(spectrum.resolution_hz * (0.4 + 0.1 * harmonic / order))


def _harmonics(spectrum: Modulation, frequency_hz: Array, rate_hz: float, order: int) -> tuple[Array, Array]:
    """Each peak's nearest harmonic number, and whether it lies on it."""
    harmonic = np.maximum(np.round(frequency_hz / rate_hz), 1).astype(int)
    return harmonic, np.abs(frequency_hz - harmonic * rate_hz) <= _tolerance_hz(spectrum, harmonic, order)


def _odds(spectrum: Modulation, frequency_hz: Array, deviations: Array, strongest_hz: float, order: int) -> float:
    """Log odds that the strongest line is harmonic `order` of a shaft, and not a fundamental among unrelated peaks."""
    harmonic, fits = _harmonics(spectrum, frequency_hz, strongest_hz / order, order)
    teeth = np.array([number for number in range(1, 2 * order) if number != order])
    heights = np.array([deviations[fits & (harmonic == number)].max(initial=0) for number in teeth])
    # A tooth is hit by chance by noise as high, or by one of the lines that this shaft leaves unexplained.
    reach_hz = max(2 * strongest_hz, 40.0)
    strays = np.count_nonzero(~fits & (frequency_hz < reach_hz) & (deviations > _FAINT + 1))
    by_noise = np.exp(-(heights**2) / 2) / spectrum.resolution_hz
    chance = 2 * _tolerance_hz(spectrum, teeth, order) * ((strays + 0.3) / reach_hz + by_noise)
    filled = np.where(teeth == 1, _SHAFT_LINE, np.array(_FILLED)[:, None])
    ratios = 1 - filled + filled * (heights > 0) / np.minimum(chance, 1)
    return math.log(ratios.prod(axis=1).mean())


def _blades(depths: Array, error: float) -> int | None:
    """The harmonic that stands clear of all but its own multiples and the shaft line."""
    numbers = np.arange(len(depths))
    for blades in range(_MOST_BLADES, 1, -1):
        rival = depths[(numbers % blades > 0) & (numbers > 1)].max()
        if depths[blades] > max(_STANDS_OUT * rival, rival + 2 * error, 4 * error):
            return blades
    return None
