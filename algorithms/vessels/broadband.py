"""The broadband level against the weather."""

import math
import statistics
from collections import deque

_WIND_DB_PER_S = 0.5 / 60  # the fastest rise that is put down to weather
_FALL_S = 20.0
_QUIETEST_S = 1200.0


class Broadband:
    """`level_db` is a median of the last readings, which ignores snaps and calls; `excess_db` is its rise."""

    def __init__(self) -> None:
        self._readings: deque[tuple[float, float]] = deque(maxlen=15)
        self._ambient_db = self._quietest_db = math.inf
        self.level_db = -math.inf
        self.time_s = 0.0  # that `level_db` stands for

    @property
    def excess_db(self) -> float:
        return self.level_db - self._ambient_db

    @property
    def at_new_low(self) -> bool:
        """True while the sea is quieter than it has been, so that faint lines may be coming out of the noise."""
        return self.level_db < self._quietest_db - 0.5

    def update(self, time_s: float, step_s: float, level_db: float) -> None:
        settled = len(self._readings) == self._readings.maxlen
        self._readings.append((time_s, level_db))
        self.time_s, self.level_db = map(statistics.median, zip(*self._readings, strict=True))
        if not settled:
            self._ambient_db = self._quietest_db = self.level_db
        self._ambient_db += min(self.excess_db * step_s / _FALL_S, _WIND_DB_PER_S * step_s)
        self._quietest_db += min(self.level_db - self._quietest_db, 0) * step_s / _QUIETEST_S
