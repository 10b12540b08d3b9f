"""Log odds that the main combs of two signatures are of one engine.

Any two combs lie on each other at some speed. What tells is which teeth they have, and how loud each is.
"""

import math
from collections.abc import Collection

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, RealArray
from hydrotone.algorithms.vessels.signature import Signature

_WIDEST_SPEED = 0.5  # in the logarithm of a ship's rate, from one visit to another
_RETURNS = 0.9  # the chance that a line of the poorer signature is in the richer
_NEAR_ORDERS = 10  # each side of a tooth, over which the other comb's filling is counted
_FEWEST_LEVELS = 5
_LEVELS_ALIKE, _MOST_LEVEL_ODDS = 0.6, 4.0  # their correlation in other water; engines of one make are alike too
_FIRST_SLACK = 0.003  # the fundamental was not measured at quite the same moment as the lines


def tolerance_hz(hz: RealArray) -> RealArray:
    return np.asarray(np.hypot(0.06, 6e-4 * hz))


def paired_fundamentals_hz(one: Signature, other: Signature) -> tuple[float, float] | None:
    """If their combs may be one. With few teeth, that of `one` may have been taken for twice what it is."""
    if one.fundamental_hz and other.fundamental_hz:
        for hz in one.fundamental_hz, one.fundamental_hz / 2:
            if abs(math.log(other.fundamental_hz / hz)) <= _WIDEST_SPEED:
                return hz, other.fundamental_hz
    return None


def teeth_among(hz: RealArray, fundamental_hz: float) -> BoolArray:
    """Which lines are teeth. A first, looser pass refines the fundamental."""
    orders = _orders(hz, fundamental_hz)
    teeth = np.zeros(len(hz), bool)
    for slack in _FIRST_SLACK, 0.0:
        near = abs(hz - orders * fundamental_hz) <= np.minimum(tolerance_hz(hz) + slack * hz, fundamental_hz / 5)
        if near.any():
            fundamental_hz, teeth = float(np.median((hz / orders)[near])), near
    return teeth


def comb_odds(one: Signature, other: Signature, one_hz: float, other_hz: float) -> float:
    """Each with its fundamental."""
    few, many = sorted((_levels_by_order(one, one_hz), _levels_by_order(other, other_hz)), key=len)
    if not few:
        return 0.0
    shared = sorted(few.keys() & many.keys())
    return _order_odds(few, many) + _level_odds(shared, np.array([(few[order], many[order]) for order in shared]))


def _orders(hz: RealArray, fundamental_hz: float) -> RealArray:
    return np.asarray(np.maximum(np.rint(hz / fundamental_hz), 1))


def _levels_by_order(signature: Signature, fundamental_hz: float) -> dict[int, float]:
    hz, level_db = np.array(signature.lines_hz), np.array(signature.lines_db)
    teeth = teeth_among(hz, fundamental_hz)
    return dict(zip(_orders(hz[teeth], fundamental_hz).astype(int).tolist(), level_db[teeth].tolist(), strict=True))


def _order_odds(few: Collection[int], many: Collection[int]) -> float:
    """For each tooth of the poorer comb, against the chance that a stranger as full as the richer has it."""
    odds, lowest, highest = 0.0, min(many), max(many)
    for order in few:
        if order <= highest + 1:  # above that, it may lie outside the other's band
            low = max(order - _NEAR_ORDERS, min(lowest, order))
            high = min(order + _NEAR_ORDERS, max(highest, order))
            chance = min((sum(low <= other <= high for other in many) + 0.5) / (high - low + 2), _RETURNS)
            odds += math.log(_RETURNS / chance if order in many else (1 - _RETURNS) / (1 - chance))
    return odds


def _level_odds(orders: list[int], levels_db: RealArray) -> float:
    """`levels_db` is orders by the two combs. Water tilts a spectrum, so each is taken about its own slope."""
    if len(orders) < _FEWEST_LEVELS:
        return 0.0
    tilt = np.polynomial.polynomial.polyvander(np.log(orders), 1)
    left_db = levels_db - tilt @ np.linalg.lstsq(tilt, levels_db)[0]
    correlation = (left_db[:, 0] @ left_db[:, 1]) / (np.prod(np.linalg.norm(left_db, axis=0)) + 1e-9)
    # The log likelihood of a normal pair that has the usual correlation, over that of a pair with none.
    unshared = 1 - _LEVELS_ALIKE**2
    odds_a_tooth = _LEVELS_ALIKE * (correlation - _LEVELS_ALIKE) / unshared - math.log(unshared) / 2
    return float(np.clip((len(orders) - 2) * odds_a_tooth, -_MOST_LEVEL_ODDS, _MOST_LEVEL_ODDS))
