"""Log odds that the lines outside a signature's main comb are in another signature too."""

import math

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, RealArray
from hydrotone.algorithms.harmonics.combs import find_combs
from hydrotone.algorithms.vessels.comb_odds import teeth_among, tolerance_hz
from hydrotone.algorithms.vessels.signature import Signature

SPEED_SPREAD = 0.2  # in the logarithm of a ship's rate, from one visit to another
FIXED_SPREAD = 0.003  # of a generator's, with what is left of the Doppler shift
MISSING_ODDS, _MOST_MISSING = -1.0, 5
_MACHINE_ODDS, _TOOTH_ODDS = 4.0, 0.5  # the most for a machine's first line, and for each further harmonic
_LOUDEST = 6  # lines, whose pairings are the scales to try
_CROWD_HZ = 25.0  # each side of a line, over which the other's lines are counted
_USUAL_SNR_DB = 15.0  # a signature keeps none


def line_odds(hz: RealArray, level_db: RealArray, other: Signature, scales: list[float]) -> float:
    """For lines that have stayed, or have moved with the speed. `scales` are what is known of that change."""
    if not len(hz):
        return 0.0
    pairings = (np.array(other.lines_hz)[:, None] / hz[np.argsort(-level_db)[:_LOUDEST]]).ravel()
    stayed, stayed_odds = _stayed(hz, other, pairings)
    moved, moved_odds = _moved(hz[~stayed], other, pairings, scales)
    return stayed_odds + moved_odds + MISSING_ODDS * min(int(np.count_nonzero(~moved)), _MOST_MISSING)


def _stayed(hz: RealArray, other: Signature, pairings: RealArray) -> tuple[BoolArray, float]:
    """The lines that the other has at nearly the same frequencies, and their odds."""
    tried = np.append(pairings[abs(pairings - 1) <= 3 * FIXED_SPREAD], 1.0)
    costs = ((tried - 1) / FIXED_SPREAD) ** 2 / 2
    found = _found(hz, other, tried)
    best = int((found.sum(axis=1) - costs / _MACHINE_ODDS).argmax())
    return found[best], _shared_odds(hz[found[best]] * tried[best], other) - float(costs[best])


def _moved(hz: RealArray, other: Signature, pairings: RealArray, scales: list[float]) -> tuple[BoolArray, float]:
    """The lines that the other has at one scale, and their odds."""
    if scales:
        tried, cost = np.array(scales), 0.0
    else:  # with a free scale, the first line fits anyway, and the second is one of many tries
        tried = np.append(pairings[abs(np.log(pairings)) <= SPEED_SPREAD], 1.0)
        cost = _MACHINE_ODDS + math.log(len(tried))
    found = _found(hz, other, tried)
    best = int(found.sum(axis=1).argmax())
    return found[best], max(_shared_odds(hz[found[best]] * tried[best], other) - cost, 0.0)


def _found(hz: RealArray, other: Signature, scales: RealArray) -> BoolArray:
    """Scales by lines: whether the other has a line there."""
    expected_hz, other_hz = np.outer(scales, hz), np.array(other.lines_hz)
    nearest = np.rint(np.interp(expected_hz, other_hz, np.arange(len(other_hz)))).astype(int)
    return np.asarray(abs(other_hz[nearest] - expected_hz) <= tolerance_hz(expected_hz))


def _shared_odds(hz: RealArray, other: Signature) -> float:
    """The harmonics of one machine agree all together or not at all, so they count for little more than one line."""
    is_further = teeth_among(hz, other.fundamental_hz) if other.fundamental_hz else np.zeros(len(hz), bool)
    if len(hz) > 1:
        for comb in find_combs(hz, np.full(len(hz), _USUAL_SNR_DB), np.zeros(len(hz))):
            is_further[comb.members[1:]] = True
    lines_a_hz = np.count_nonzero(abs(np.array(other.lines_hz) - hz[:, None]) < _CROWD_HZ, axis=1) / (2 * _CROWD_HZ)
    chances = lines_a_hz * 4 * tolerance_hz(hz) + 1e-9  # that a stranger has a line so near
    return float(np.where(is_further, _TOOTH_ODDS, np.clip(-np.log(chances), 0, _MACHINE_ODDS)).sum())
