"""Bearings in degrees, of which any may be unknown."""

import cmath
import math
from collections.abc import Iterable

APART_DEG = 15.0  # multipath and a turning bearing spread the lines of one ship over less


def apart_deg(one: float | None, other: float | None) -> float:
    """0 unless both are known."""
    return 0.0 if one is None or other is None else abs((one - other + 180) % 360 - 180)


def mean_deg(bearings_deg: Iterable[float | None]) -> float | None:
    """The mean of the largest group that agrees, if that holds more than half of those that are known."""
    known = [each for each in bearings_deg if each is not None]
    if not known:
        return None
    tried = known[:: 1 + len(known) // 5]
    group = max(([each for each in known if apart_deg(each, middle) <= APART_DEG] for middle in tried), key=len)
    if 2 * len(group) <= len(known):
        return None
    return math.degrees(cmath.phase(sum(cmath.rect(1, math.radians(each)) for each in group))) % 360
