"""Find the combs in one set of lines.

A comb's score is the log of how much likelier its lines are as harmonics than as unrelated lines of the same density,
less the log of the number of combs that could have been tried. Unrelated lines seldom reach a positive score.
Each line on a tooth adds to it and each empty tooth takes away, so that half the fundamental scores less.
"""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, IntArray, RealArray
from hydrotone.algorithms.jit import kernel

LOWEST_FUNDAMENTAL_HZ = 0.8
_HIGHEST_FIRST_ORDER = 64  # a zoomed band holds only high harmonics
_FILLED = 0.4  # the chance that a tooth holds a line
_LOOSE_SHARES = (0.05, 0.8)  # of a comb's lines: wide, or measured at another moment of a Doppler sweep
_DOUBT = 1.5  # with the cost of the search, holds false combs to about one scene in 200
_LOYALTY = 3.0  # added for a comb that was there before, so that families do not flicker
_SAME = 0.02  # the relative shift within which a fundamental is the one that was there
_HOPELESS = 7.0  # the fall from its best score at which a comb is followed no further
# The columns of `lines`: a frequency, its variance if it is sharp or loose, the lines a hertz, its last fundamental.
_HZ, _SHARP, _LOOSE, _DENSITY, _FORMER_HZ = range(5)


@dataclass(frozen=True)
class Comb:
    score: float
    fundamental_hz: float
    members: IntArray  # indices of its lines


def find_combs(frequency_hz: RealArray, snr_db: RealArray, former_hz: RealArray) -> list[Comb]:
    """Combs that share no line. `frequency_hz` rises; `former_hz` is each line's last fundamental, or 0."""
    sharp_hz = np.hypot(np.interp(snr_db, [5, 20], [0.06, 0.025]), 4e-5 * frequency_hz)
    loose_hz = np.hypot(0.25, 4e-4 * frequency_hz)
    lines = np.column_stack([frequency_hz, sharp_hz**2, loose_hz**2, _density(frequency_hz), former_hz])
    cost = _DOUBT + math.log(len(_LOOSE_SHARES) * max(len(lines), 1))
    return _explain(lines, np.arange(len(lines)), LOWEST_FUNDAMENTAL_HZ, cost)


def _density(frequency_hz: RealArray) -> RealArray:
    """Lines a hertz around each line: the greater of a near and a wide count, as lines come in crowds."""

    def count(reach_hz: RealArray | float) -> RealArray:
        return np.asarray(np.diff(np.searchsorted(frequency_hz, [frequency_hz - reach_hz, frequency_hz + reach_hz]).T))

    wide_hz = 50 + frequency_hz / 2
    return np.asarray(np.maximum((count(20.0)[:, 0] - 1) / 40, count(wide_hz)[:, 0] / (2 * wide_hz)))


def _explain(lines: RealArray, chosen: IntArray, lowest_hz: float, cost: float) -> list[Comb]:
    """Take the best comb among the `chosen` lines, then the best among the rest, and so on."""
    own = lines[chosen]
    free = np.ones(len(own), np.bool_)
    members = np.empty(len(own), np.int64)
    scores = _score_all(own, free, lowest_hz, members) - cost
    queue = [(-scores[tuple(start)], *start) for start in np.argwhere(scores > 0).tolist()]
    heapq.heapify(queue)
    combs: list[Comb] = []
    while queue:
        _, first, order, kind = heapq.heappop(queue)
        if not free[first]:
            continue
        score, fundamental_hz, size = _follow(own, free, first, order, _LOOSE_SHARES[kind], members)
        score -= cost
        if score <= 0:
            continue
        if queue and -score > queue[0][0]:  # a better comb took some of its lines
            heapq.heappush(queue, (-score, first, order, kind))
            continue
        free[members[:size]] = False
        comb = Comb(score, fundamental_hz, chosen[members[:size]])
        # Two ships whose rates are near a simple ratio also fit one finer comb.
        parts = _explain(lines, comb.members, 1.5 * fundamental_hz, cost)
        combs += parts if sum(part.score for part in parts) > score or _were_apart(lines, comb, parts) else [comb]
    return combs


def _were_apart(lines: RealArray, whole: Comb, parts: list[Comb]) -> bool:
    """True if `parts` are known combs that hold the lines of `whole`, as when Doppler shifts make their ratio exact."""
    known = all(abs(np.median(lines[part.members, _FORMER_HZ]) / part.fundamental_hz - 1) < _SAME for part in parts)
    return len(parts) > 1 and known and sum(len(part.members) for part in parts) >= len(whole.members) - 1


@kernel
def _score_all(lines: RealArray, free: BoolArray, lowest_hz: float, members: IntArray) -> RealArray:
    """Scores by first line, its order and the kind of comb."""
    scores = np.zeros((len(lines), _HIGHEST_FIRST_ORDER + 1, len(_LOOSE_SHARES)))
    for first in range(len(lines)):
        for order in range(1, min(int(lines[first, _HZ] / lowest_hz), _HIGHEST_FIRST_ORDER) + 1):
            for kind in range(len(_LOOSE_SHARES)):
                scores[first, order, kind] = _follow(lines, free, first, order, _LOOSE_SHARES[kind], members)[0]
    return scores


@kernel
def _follow(
    lines: RealArray, free: BoolArray, first: int, order: int, loose_share: float, members: IntArray
) -> tuple[float, float, int]:
    """Climb a comb from its lowest line, refining the fundamental at each tooth that holds a line.

    Returns the best score on the way, with the fundamental and the number of `members` (filled in) at that point.
    """
    fundamental_hz = lines[first, _HZ] / order
    variance = lines[first, _LOOSE if loose_share > 0.5 else _SHARP] / order**2
    score = -math.log(order * (order + 1))
    if abs(lines[first, _FORMER_HZ] - fundamental_hz) < _SAME * fundamental_hz:
        score += _LOYALTY
    members[0] = first
    size = 1
    best = (score, fundamental_hz, size)
    above = first + 1
    while above < len(lines) and score > best[0] - _HOPELESS:
        order += 1
        tooth_hz = order * fundamental_hz
        nearest, odds, error_variance = -1, 1 - _FILLED, 0.0
        while above < len(lines) and lines[above, _HZ] < tooth_hz + fundamental_hz / 2:
            sharp_variance = lines[above, _SHARP] + order**2 * variance
            loose_variance = lines[above, _LOOSE] + order**2 * variance
            miss = (lines[above, _HZ] - tooth_hz) ** 2
            if free[above] and miss < 12 * loose_variance:
                sharp = (1 - loose_share) * math.exp(-miss / (2 * sharp_variance)) / math.sqrt(sharp_variance)
                loose = loose_share * math.exp(-miss / (2 * loose_variance)) / math.sqrt(loose_variance)
                line_odds = _FILLED * (sharp + loose) / (math.sqrt(2 * math.pi) * lines[above, _DENSITY])
                if line_odds > odds:
                    nearest, odds = above, line_odds
                    error_variance = sharp_variance if sharp > loose and loose_share < 0.5 else loose_variance
            above += 1
        score += math.log(odds)
        if nearest >= 0:
            gain = order * variance / error_variance
            fundamental_hz += gain * (lines[nearest, _HZ] - tooth_hz)
            variance *= 1 - gain * order
            members[size] = nearest
            size += 1
            if score > best[0]:
                best = (score, fundamental_hz, size)
    return best
