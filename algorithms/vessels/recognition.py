"""Knows a vessel again by its signature.

Each part of two signatures gives log odds that they are of one ship and not of two. The propulsion's lines move with
the speed and keep their ratios, and a generator's stay where they are, so each has a scale of its own.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, RealArray
from hydrotone.algorithms.harmonics.combs import find_combs
from hydrotone.algorithms.vessels.signature import Signature

STRANGER_ODDS = 6.0  # what one name must beat; each further name in the library is one more chance of a likeness
_SPEED_SPREAD, _WIDEST_SPEED = 0.2, 0.5  # in the logarithm of a ship's rate, from one visit to another
_FIXED_SPREAD = 0.003  # of a generator's, with what is left of the Doppler shift
_RETURNS = 0.9  # the chance that a line of the poorer signature is in the richer
_LEVELS_ALIKE, _MOST_LEVEL_ODDS = 0.6, 4.0  # their correlation in other water; engines of one make are alike too
_MACHINE_ODDS, _TOOTH_ODDS, _MISSING_ODDS = 4.0, 0.5, -1.0  # for lines outside the main comb
_SAME_GEARING = 0.007
_LOUDEST = 6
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
    odds = 0.0 if not (one.blades and other.blades) else 1.0 if one.blades == other.blades else -6.0
    scales = [other.shaft_hz / one.shaft_hz] if one.shaft_hz and other.shaft_hz else []
    odds -= sum(math.log(scale) ** 2 for scale in scales) / _SPEED_SPREAD**2 / 2
    hz, other_hz = np.array(one.lines_hz), np.array(other.lines_hz)
    loose = np.ones(len(hz), bool)
    if combs_hz := _fundamentals_hz(one, other):
        scale = combs_hz[1] / combs_hz[0]
        comb_odds, loose = _comb_odds(one, other, *combs_hz)
        odds += comb_odds - (0 if scales else (math.log(scale) / _SPEED_SPREAD) ** 2 / 2)
        if scales and one.shaft_hz:
            odds += _gearing_odds(scale, scales[0], combs_hz[0] / one.shaft_hz)
        scales.append(scale)
    elif one.fundamental_hz and other.fundamental_hz:
        odds += _MISSING_ODDS * 3  # unless one of them is a generator's
    odds += _rtfm_odds(one, other)
    if not loose.any():
        return odds
    loudest_hz = hz[loose][np.argsort(-np.array(one.lines_db)[loose])[:_LOUDEST]]
    return odds + _line_odds(hz[loose], other, (other_hz[:, None] / loudest_hz).ravel(), scales)


def rtfm_likeness(one: Signature, other: Signature) -> float | None:
    """The share of their RTFM features that both have, each line where it was or moved with the speed."""
    if not (one.rtfm_db and other.rtfm_db):
        return None
    at, other_at = (np.linspace(*np.log(each.rtfm_band_hz), len(each.rtfm_db)) for each in (one, other))  # type: ignore[call-overload]
    rates_hz = _fundamentals_hz(one, other) or (one.shaft_hz, other.shaft_hz)
    shift = math.log(rates_hz[1] / rates_hz[0]) if rates_hz[0] and rates_hz[1] else 0.0
    own = np.array(one.rtfm_db)
    moved, stayed = (np.interp(at + each, other_at, other.rtfm_db, 0, 0) for each in (shift, 0.0))
    shared = np.minimum(own, np.maximum(moved, stayed))
    return round(float(shared @ own / max(own @ own, stayed @ stayed, 1e-9)), 3)


def _rtfm_odds(one: Signature, other: Signature) -> float:
    """Nothing for a ship with few lines, whose features are mostly the site's, or for features of unlike bands."""
    if min(len(one.lines_hz), len(other.lines_hz)) < _RTFM_FEWEST_LINES or not (one.rtfm_db and other.rtfm_db):
        return 0.0
    if not np.allclose(one.rtfm_band_hz, other.rtfm_band_hz, rtol=0.05):
        return 0.0
    # Each one's share in the other differs, as a passage may have more lines than the next.
    alike = max(rtfm_likeness(one, other) or 0.0, rtfm_likeness(other, one) or 0.0)
    return float(np.clip(_RTFM_SLOPE * (alike - _RTFM_EVEN), *_RTFM_ODDS))


def _fundamentals_hz(one: Signature, other: Signature) -> tuple[float, float] | None:
    """If their combs may be one. With few teeth, that of `one` may have been taken for twice what it is."""
    if one.fundamental_hz and other.fundamental_hz:
        for hz in one.fundamental_hz, one.fundamental_hz / 2:
            if abs(math.log(other.fundamental_hz / hz)) <= _WIDEST_SPEED:
                return hz, other.fundamental_hz
    return None


def _tolerance_hz(hz: RealArray) -> RealArray:
    return np.asarray(np.hypot(0.06, 6e-4 * hz))


def _teeth(signature: Signature, fundamental_hz: float) -> tuple[dict[int, float], BoolArray]:
    """The level of each tooth by its order, and which lines are no teeth."""
    hz = np.array(signature.lines_hz)
    orders = np.maximum(np.rint(hz / fundamental_hz), 1)
    loose = np.ones(len(hz), bool)
    for slack in 0.003, 0.0:  # the fundamental was not measured at quite the same moment as the lines
        near = abs(hz - orders * fundamental_hz) <= np.minimum(_tolerance_hz(hz) + slack * hz, fundamental_hz / 5)
        if near.any():
            fundamental_hz, loose = float(np.median((hz / orders)[near])), ~near
    levels_db = np.array(signature.lines_db)[~loose].tolist()
    return dict(zip(orders[~loose].astype(int).tolist(), levels_db, strict=True)), loose


def _comb_odds(one: Signature, other: Signature, one_hz: float, other_hz: float) -> tuple[float, BoolArray]:
    """Any two combs lie on each other at some speed. What tells is which teeth they have, and how loud each is."""
    (teeth, loose), (other_teeth, _) = _teeth(one, one_hz), _teeth(other, other_hz)
    few, many = sorted((teeth, other_teeth), key=len)
    if not few:
        return 0.0, loose
    odds, orders = 0.0, np.array(list(many))
    for order in few:
        if order <= orders.max() + 1:  # above that, it may lie outside the other's band
            low, high = max(order - 10, min(orders.min(), order)), min(order + 10, max(orders.max(), order))
            chance = min((np.count_nonzero((orders >= low) & (orders <= high)) + 0.5) / (high - low + 2), _RETURNS)
            odds += math.log(_RETURNS / chance if order in many else (1 - _RETURNS) / (1 - chance))
    shared = sorted(few.keys() & many.keys())
    if len(shared) >= 5:
        # Water tilts a spectrum, so each is taken about its own slope.
        tilt = np.polynomial.polynomial.polyvander(np.log(shared), 1)
        levels_db = np.array([(few[order], many[order]) for order in shared])
        left_db = levels_db - tilt @ np.linalg.lstsq(tilt, levels_db)[0]
        alike = (left_db[:, 0] @ left_db[:, 1]) / (np.prod(np.linalg.norm(left_db, axis=0)) + 1e-9)
        usual = _LEVELS_ALIKE
        each = usual * (alike - usual) / (1 - usual**2) - math.log(1 - usual**2) / 2
        odds += float(np.clip((len(shared) - 2) * each, -_MOST_LEVEL_ODDS, _MOST_LEVEL_ODDS))
    return odds, loose


def _gearing_odds(comb_scale: float, shaft_scale: float, gearing: float) -> float:
    """A gearbox fixes the ratio of the engine to the shaft. A direct drive has the ratio of all the others."""
    if abs(comb_scale / shaft_scale - 1) <= _SAME_GEARING:
        return 0.7 if abs(gearing - round(gearing)) < _SAME_GEARING * gearing else 3.0
    return -1.0 if abs(comb_scale - 1) <= 2 * _FIXED_SPREAD else -5.0  # the comb may be a generator's


def _line_odds(hz: RealArray, other: Signature, ratios: RealArray, scales: list[float]) -> float:
    """For lines that have stayed, or have moved by one of the `scales`. `ratios` are scales that would pair some."""
    other_hz = np.array(other.lines_hz)
    stays = np.append(ratios[abs(ratios - 1) <= 3 * _FIXED_SPREAD], 1.0)
    costs = ((stays - 1) / _FIXED_SPREAD) ** 2 / 2
    found = _found(hz, other_hz, stays)
    best = int((found.sum(axis=1) - costs / _MACHINE_ODDS).argmax())
    stayed = found[best]
    odds = _shared_odds(hz[stayed] * stays[best], other) - costs[best]

    moves = np.array(scales) if scales else np.append(ratios[abs(np.log(ratios)) <= _SPEED_SPREAD], 1.0)
    found = _found(hz, other_hz, moves) & ~stayed
    best = int(found.sum(axis=1).argmax())
    moved = found[best]
    # With a free scale, the first line fits anyway, and the second is one of many tries.
    cost = 0 if scales else _MACHINE_ODDS + math.log(len(moves))
    odds += max(_shared_odds(hz[moved] * moves[best], other) - cost, 0)
    return float(odds + _MISSING_ODDS * min(int(np.count_nonzero(~stayed & ~moved)), 5))


def _found(hz: RealArray, other_hz: RealArray, scales: RealArray) -> BoolArray:
    """Scales by lines: whether the other has a line there."""
    expected_hz = np.outer(scales, hz)
    nearest = np.rint(np.interp(expected_hz, other_hz, np.arange(len(other_hz)))).astype(int)
    return np.asarray(abs(other_hz[nearest] - expected_hz) <= _tolerance_hz(expected_hz))


def _shared_odds(hz: RealArray, other: Signature) -> float:
    """The harmonics of one machine agree all together or not at all, so they count for little more than one line."""
    combs = find_combs(hz, np.full(len(hz), 15.0), np.zeros(len(hz))) if len(hz) > 1 else []
    further = {int(index) for comb in combs for index in comb.members[1:]}
    if other.fundamental_hz and len(hz):
        teeth = ~_teeth(replace(other, lines_hz=hz.tolist(), lines_db=[0.0] * len(hz)), other.fundamental_hz)[1]
        further.update(np.flatnonzero(teeth).tolist())
    crowds = np.count_nonzero(abs(np.array(other.lines_hz) - hz[:, None]) < 25, axis=1)
    alone = np.minimum(-np.log(crowds / 50 * 4 * _tolerance_hz(hz) + 1e-9), _MACHINE_ODDS).clip(0)
    return float(sum(_TOOTH_ODDS if index in further else odds for index, odds in enumerate(alone)))
