"""The times of a run that have no results."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.store.reader import Store


def told_gaps(store: Store, run: str) -> list[tuple[float, float]]:
    """The spans that a stored run's events say were missed, or not stored."""
    return [(each.start_s, each.end_s) for each in store.episodes(run) if each.event != "vessel"]


class Gaps:
    """Spans that overlap or meet become one. `starts_s` and `ends_s` are in order."""

    def __init__(self, spans: Iterable[tuple[float, float]]) -> None:
        joined: list[list[float]] = []
        for start_s, end_s in sorted(spans):
            if joined and start_s <= joined[-1][1]:
                joined[-1][1] = max(joined[-1][1], end_s)
            elif end_s > start_s:
                joined.append([start_s, end_s])
        self.starts_s, self.ends_s = np.array(joined, float).reshape(-1, 2).T
        self._missed_s = np.append(0.0, np.cumsum(self.ends_s - self.starts_s))  # before each, and after the last
        self._knots = np.ravel(joined), np.repeat(self._missed_s, 2)[1:-1]

    def __len__(self) -> int:
        return len(self.starts_s)

    def between(self, start_s: float, end_s: float, least_s: float = 0.0) -> list[tuple[float, float]]:
        """Those that reach into the span, and last `least_s` or longer."""
        wanted = (self.ends_s > start_s) & (self.starts_s < end_s) & (self.ends_s - self.starts_s >= least_s)
        return list(zip(self.starts_s[wanted].tolist(), self.ends_s[wanted].tolist(), strict=True))

    def longer_than(self, seconds: float) -> "Gaps":
        return Gaps(self.between(-math.inf, math.inf, seconds))

    def fold(self, times_s: ArrayLike) -> RealArray:
        """The times as they would be with the gaps cut out."""
        if not len(self):
            return np.asarray(times_s, float)
        return np.asarray(times_s - np.interp(np.asarray(times_s), *self._knots))

    def unfold(self, folded_s: ArrayLike) -> RealArray:
        """The inverse of `fold`. A time on a cut becomes the end of that gap."""
        passed = np.searchsorted(self.starts_s - self._missed_s[:-1], np.asarray(folded_s), "right")
        return np.asarray(folded_s + self._missed_s[passed])
