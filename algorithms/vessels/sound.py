"""The noise that one hydrophone hears, or one beam that follows a source: its level, its bearing and its rhythm."""

import math
import statistics
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.angles import APART_DEG, apart_deg
from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.demon.propeller import Rates
from hydrotone.algorithms.vessels.rhythm import Rhythm
from hydrotone.algorithms.vessels.series import Columns, Series

_WIND_DB_PER_S = 0.5 / 60  # the fastest rise that is put down to weather
_RAISED_DB, _LOUD_DB = 3.0, 5.0  # over the weather
_FALL_S = 20.0
_QUIETEST_S = 1200.0
_LONGEST_STEP_S = 20.0
_FAINTER_DB = 6.0
_LOST_S = 10.0  # a beam's reading is 4 s old when it comes
_MOVED_DEG, _MOVED_S = 20.0, 60.0  # a source that has turned so far, without a pause for so long, is under way


@dataclass
class SoundPast(Columns):
    level_db: RealArray
    bearing_deg: RealArray  # NaN where unknown


class Sound:
    """`level_db` is a median of the last readings, which ignores snaps and calls."""

    def __init__(self, rhythm: Rhythm | None = None) -> None:
        self.rhythm = rhythm or Rhythm()
        self.first_s = math.inf
        self.past = Series(SoundPast, most_rows=512)
        self.level_db = self.last_s = -math.inf
        self.bearing_deg: float | None = None
        self.calibration_db: float | None = None
        self._readings: deque[tuple[float, float]] = deque(maxlen=9)
        self._bearings: deque[float] = deque(maxlen=self._readings.maxlen)
        self._ambient_db = self._quietest_db = math.inf
        self._began: tuple[float, float | None] = (0.0, None)  # the time and the bearing, after its last pause

    @property
    def is_raised(self) -> bool:
        return self.level_db - self._ambient_db >= _RAISED_DB

    @property
    def is_loud(self) -> bool:
        return self.level_db - self._ambient_db >= _LOUD_DB

    @property
    def at_new_low(self) -> bool:
        """True while the sea is quieter than it has been, so that faint lines may be coming out of the noise."""
        return self.level_db < self._quietest_db - 0.5

    @property
    def is_under_way(self) -> bool:
        return self.last_s - self._began[0] >= _MOVED_S and apart_deg(self.bearing_deg, self._began[1]) >= _MOVED_DEG

    @property
    def since_s(self) -> float:
        return self._began[0]

    def is_heard(self, time_s: float) -> bool:
        return time_s - self.last_s <= _LOST_S

    def is_near(self, bearing_deg: float | None) -> bool:
        return apart_deg(self.bearing_deg, bearing_deg) <= APART_DEG

    def is_drowned(self, sources: Iterable["Sound"], rates: Rates) -> bool:
        """Whether a beam's rhythm may be another source's: one that shares the beam, or a louder one that leaks in."""
        for other in sources:
            if other is not self and other.is_heard(self.last_s):
                over_db, is_near = other.level_db - self.level_db, self.is_near(other.bearing_deg)
                if (is_near and over_db > -_FAINTER_DB) or (over_db > 0 and other.rhythm.rates.is_like(rates, 0.01)):
                    return True
        return False

    def hear(self, time_s: float, level_db: float, bearing_deg: float | None = None) -> None:
        step_s = min(time_s - self.last_s, _LONGEST_STEP_S)
        if not self.is_heard(time_s):
            self._began = time_s, bearing_deg
        self.first_s, self.last_s, self.bearing_deg = min(self.first_s, time_s), time_s, bearing_deg
        settled = len(self._readings) == self._readings.maxlen
        self._readings.append((time_s, level_db))
        middle_s, self.level_db = map(statistics.median_low, zip(*self._readings, strict=True))
        if not settled:
            self._ambient_db = self._quietest_db = self.level_db
        self._ambient_db += min((self.level_db - self._ambient_db) * step_s / _FALL_S, _WIND_DB_PER_S * step_s)
        self._quietest_db += min(self.level_db - self._quietest_db, 0) * step_s / _QUIETEST_S
        self._bearings.append(math.nan if bearing_deg is None else bearing_deg)
        self.past.add(middle_s, self.level_db, self._bearings[(len(self._bearings) - 1) // 2])

    def forget(self, before_s: float) -> None:
        self.past.forget(before_s)
        self.rhythm.forget(before_s)


def joined_past(sounds: Iterable[Sound], start_s: float, end_s: float) -> SoundPast:
    """Their readings in the span, as those of one sound."""
    pasts = (sound.past.read(start_s, end_s) for sound in sounds)
    columns = np.hstack([np.empty((3, 0)), *([past.time_s, past.level_db, past.bearing_deg] for past in pasts)])
    return SoundPast(*columns[:, columns[0].argsort()])
