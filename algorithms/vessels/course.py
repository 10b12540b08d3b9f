"""The closest point of a straight course, from the Doppler shift and from the level."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray

_TOP_DB, _LEAST_TOP_DB = 3.0, 0.3  # the second is the flutter of a steady level
_SPEEDS_M_S = (1.0, 30.0)
_SEEN_TURNS = 1.5  # each side of the closest point, by when the shift is 83 % of all that it will be
_DOPPLER_MISFIT = 0.08  # of the greatest shift: an engine that wanders by more makes speed and range a guess
_HUMP_DB, _HUMP_MISFIT, _SHORTEST_TURN_S = 6.0, 0.06, 10.0


class Fit(NamedTuple):
    """Of `offset + size * shape((time - closest_s) / turn_s)`. In `turn_s` the ship covers its closest range."""

    closest_s: float
    turn_s: float
    size: float
    misfit: float  # the root mean square of what is left


class Course(NamedTuple):
    closest_s: float
    speed_m_s: float
    closest_m: float


def doppler_course(time_s: RealArray, shift: RealArray, sound_speed_m_s: float) -> Course | None:
    """`shift` is the logarithm of the lines' frequency, less any constant. None unless it shows the whole curve."""
    if len(time_s) < 12 or np.ptp(shift) * sound_speed_m_s < _SPEEDS_M_S[0]:
        return None
    fit = _best_fit(time_s, shift, lambda x: -x / np.hypot(1, x))
    turns = (time_s - fit.closest_s) / fit.turn_s
    is_seen = min(-turns[0], turns[-1]) >= _SEEN_TURNS and np.count_nonzero(abs(turns) < 1) >= 4
    speed_m_s = fit.size * sound_speed_m_s
    if not (is_seen and _SPEEDS_M_S[0] <= speed_m_s <= _SPEEDS_M_S[1] and fit.misfit <= _DOPPLER_MISFIT * fit.size):
        return None
    return Course(fit.closest_s, speed_m_s, speed_m_s * fit.turn_s)


def loudest_s(time_s: RealArray, level_db: RealArray) -> float:
    """The middle of the top of a level's curve, which a fade or a spike moves less than its highest point."""
    smooth_db = np.convolve(np.pad(level_db, 2, "edge"), np.ones(5) / 5, "valid")
    top = int(smooth_db.argmax())
    low = np.flatnonzero(smooth_db < smooth_db[top] - 2 * _TOP_DB)
    near = slice(low[low < top].max(initial=0), low[low > top].min(initial=len(time_s)))
    # Where the audio cuts one side of the top short, the other is cut at that level too, or it would pull the middle.
    cut_db = max(smooth_db[top] - _TOP_DB, *smooth_db[near][[0, -1]] - _LEAST_TOP_DB)
    return float(np.average(time_s[near], weights=np.maximum(smooth_db[near] - cut_db, 0)))


def is_hump(time_s: RealArray, level_db: RealArray) -> bool:
    """Whether a level has risen and fallen as that of something that passes. A squall's has a flat or ragged top."""
    if len(time_s) < 20 or level_db.max() - max(level_db[0], level_db[-1]) < _HUMP_DB:
        return False
    fit = _best_fit(time_s, level_db, lambda x: 1 / np.hypot(1, x))
    return bool(fit.size > 0 and fit.turn_s >= _SHORTEST_TURN_S and fit.misfit <= _HUMP_MISFIT * np.ptp(level_db))


def _best_fit(time_s: RealArray, values: RealArray, shape: Callable[[RealArray], RealArray]) -> Fit:
    """A search on a grid, and on two finer ones round its best."""
    values, span_s = values - values.mean(), float(np.ptp(time_s))
    closest_s, reach_s, turn_s, reach = float(time_s[0]) + span_s / 2, span_s / 2, span_s / 14, 14.0
    for count in 25, 9, 9:
        times_s, turns_s = closest_s + np.linspace(-reach_s, reach_s, count), turn_s * reach ** np.linspace(-1, 1, 9)
        curves = shape((time_s - times_s[:, None, None]) / turns_s[:, None])
        curves -= curves.mean(axis=-1, keepdims=True)
        norms, products = (curves**2).sum(axis=-1) + 1e-12, curves @ values
        best = np.unravel_index((products**2 / norms).argmax(), norms.shape)
        closest_s, turn_s, size = float(times_s[best[0]]), float(turns_s[best[1]]), float(products[best] / norms[best])
        reach_s, reach = 2 * reach_s / (count - 1), reach**0.25
    return Fit(closest_s, turn_s, size, float(np.std(values - size * curves[best])))
