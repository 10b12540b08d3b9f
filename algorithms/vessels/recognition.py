"""Knows a vessel again by its signature.

Each part of two signatures gives log odds that they are of one ship and not of two. The propulsion's lines move with
the speed and keep their ratios, and a generator's stay where they are, so each has a scale of its own.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.vessels.comb_odds import comb_odds, paired_fundamentals_hz, teeth_among
from hydrotone.algorithms.vessels.line_odds import FIXED_SPREAD, MISSING_ODDS, SPEED_SPREAD, line_odds
from hydrotone.algorithms.vessels.signature import Signature

STRANGER_ODDS = 6.0  # what one name must beat; each further name in the library is one more chance of a likeness
_SAME_BLADES_ODDS, _OTHER_BLADES_ODDS = 1.0, -6.0
_OTHER_COMB_ODDS = 3 * MISSING_ODDS  # no worse, since one of the two may be a generator's
_SAME_GEARING = 0.007
# In `bench traffic` a stranger's RTFM likeness reaches 0.7, and a returning ship's starts there. The features show the
# same lines once more, and a site's hum too, so they may only tip a close case.
_RTFM_EVEN, _RTFM_SLOPE, _RTFM_ODDS = 0.7, 20.0, (-3.0, 2.0)
_RTFM_FEWEST_LINES = 5


class Match(NamedTuple):
    name: str
    score: float  # from 0 to 1

    @property
    def is_sure(self) -> bool:
        """It is likelier than a stranger and all the other names together."""
        return self.score > 0.5


def recognise(heard: Signature, known: Sequence[tuple[str, Signature]]) -> Match | None:
    best = closest(heard, known)
    return best if best and best.is_sure else None


def closest(heard: Signature, known: Sequence[tuple[str, Signature]]) -> Match | None:
    odds: dict[str, float] = {}
    for name, signature in known:
        odds[name] = max(odds.get(name, -math.inf), likeness(heard, signature))
    if not odds:
        return None
    name = max(odds, key=odds.__getitem__)
    total = np.logaddexp.reduce([STRANGER_ODDS + math.log(len(odds)), *odds.values()])
    return Match(name, round(math.exp(odds[name] - total), 3))


def likeness(one: Signature, other: Signature) -> float:
    """Log odds that both are of one ship."""
    one, other = sorted((one, other), key=lambda each: len(each.lines_hz))
    hz, level_db = np.array(one.lines_hz), np.array(one.lines_db)
    odds = _blade_odds(one, other) + _rtfm_odds(one, other)
    scales = []  # of the other's speed over this one's: by the shaft, and by the comb
    if one.shaft_hz and other.shaft_hz:
        scales.append(other.shaft_hz / one.shaft_hz)
    if combs_hz := paired_fundamentals_hz(one, other):
        scales.append(combs_hz[1] / combs_hz[0])
        odds += comb_odds(one, other, *combs_hz) + _gearing_odds(one, other, *combs_hz)
        loose = ~teeth_among(hz, combs_hz[0])
        hz, level_db = hz[loose], level_db[loose]
    elif one.fundamental_hz and other.fundamental_hz:
        odds += _OTHER_COMB_ODDS
    if scales:
        odds -= (math.log(scales[0]) / SPEED_SPREAD) ** 2 / 2
    return odds + line_odds(hz, level_db, other, scales)


def rtfm_likeness(one: Signature, other: Signature) -> float | None:
    """The share of their RTFM features that both have, each line where it was or moved with the speed."""
    if not (one.rtfm_db and other.rtfm_db):
        return None
    rates_hz = paired_fundamentals_hz(one, other) or (one.shaft_hz, other.shaft_hz)
    shift = math.log(rates_hz[1] / rates_hz[0]) if rates_hz[0] and rates_hz[1] else 0.0
    own = np.array(one.rtfm_db)
    moved, stayed = (np.interp(_log_hz(one) + each, _log_hz(other), other.rtfm_db, 0, 0) for each in (shift, 0.0))
    shared = np.minimum(own, np.maximum(moved, stayed))
    return round(float(shared @ own / max(own @ own, stayed @ stayed, 1e-9)), 3)


def _log_hz(signature: Signature) -> RealArray:
    """Of each band of its RTFM features."""
    first, last = np.log(signature.rtfm_band_hz)
    return np.asarray(np.linspace(first, last, len(signature.rtfm_db)))


def _rtfm_odds(one: Signature, other: Signature) -> float:
    """Nothing for a ship with few lines, whose features are mostly the site's, or for features of unlike bands."""
    if min(len(one.lines_hz), len(other.lines_hz)) < _RTFM_FEWEST_LINES or not (one.rtfm_db and other.rtfm_db):
        return 0.0
    if not np.allclose(one.rtfm_band_hz, other.rtfm_band_hz, rtol=0.05):
        return 0.0
    # Each one's share in the other differs, as a passage may have more lines than the next.
    alike = max(rtfm_likeness(one, other) or 0.0, rtfm_likeness(other, one) or 0.0)
    return float(np.clip(_RTFM_SLOPE * (alike - _RTFM_EVEN), *_RTFM_ODDS))


def _blade_odds(one: Signature, other: Signature) -> float:
    if not (one.blades and other.blades):
        return 0.0
    return _SAME_BLADES_ODDS if one.blades == other.blades else _OTHER_BLADES_ODDS


def _gearing_odds(one: Signature, other: Signature, one_hz: float, other_hz: float) -> float:
    """Each with its fundamental. A gearbox fixes the ratio of the engine to the shaft."""
    if not (one.shaft_hz and other.shaft_hz):
        return 0.0
    gearing, other_gearing = one_hz / one.shaft_hz, other_hz / other.shaft_hz
    if abs(other_gearing / gearing - 1) <= _SAME_GEARING:
        is_direct = abs(gearing - round(gearing)) < _SAME_GEARING * gearing  # the ratio of all other direct drives
        return 0.7 if is_direct else 3.0
    may_be_a_generator = abs(other_hz / one_hz - 1) <= 2 * FIXED_SPREAD
    return -1.0 if may_be_a_generator else -5.0
