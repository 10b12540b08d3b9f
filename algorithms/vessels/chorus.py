"""What the lines of one ship have in common: one Doppler shift, and one rise and fall under their separate fades."""

import math
from collections.abc import Sequence

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.vessels.lines import KnownLine, LinePast

_MOST_TIMES = 120
_LEAST_ERROR = 5e-5  # of a frequency: multipath shifts a line by so much, however well it is measured
_NEAR_S = 30.0
_MOST_SIGNATURE_LINES = 200
_FLICKER_PARTS = 12  # a line that is heard for less than one such part of the time is in no signature


class Chorus:
    """The lines on one grid of times. The arrays are by `lines`, by `time_s`, or lines by times."""

    def __init__(self, lines: Sequence[KnownLine], start_s: float, end_s: float) -> None:
        time_s = np.linspace(start_s, end_s, int(np.clip((end_s - start_s) / 2, 2, _MOST_TIMES)))
        pasts = {line: past for line in lines if (past := line.past.read(start_s - _NEAR_S, end_s))}
        cells = np.array([_on_grid(past, time_s, line.past.step_s) for line, past in pasts.items()])
        cells = cells.reshape(len(pasts), 4, len(time_s))
        heard = cells[:, 3] > 0
        some_time, some_line = heard.any(axis=1), heard.any(axis=0)
        self.lines = [line for line, is_heard in zip(pasts, np.asarray(some_time), strict=True) if is_heard]
        self.time_s, self.heard = time_s[some_line], heard[some_time][:, some_line]
        self.hz, error_hz, self.levels_db, _ = cells[some_time][..., some_line].transpose(1, 0, 2)
        self._weights = self.heard / ((error_hz / self.hz) ** 2 + _LEAST_ERROR**2)
        self.shift = _common(np.log(self.hz), self._weights)
        self.level_db = _common(self.levels_db, self.heard.astype(float))

    def levels_near(self, time_s: float, reach_s: float) -> dict[KnownLine, float]:
        """The lines that were heard within reach of that time, or within a step of the grid, each with its level."""
        if not self.lines:
            return {}
        distances_s = np.where(self.heard, abs(self.time_s - time_s), np.inf)
        reach_s = max(reach_s, np.ptp(self.time_s) / len(self.time_s))
        return {
            line: float(levels_db[away_s.argmin()])
            for line, levels_db, away_s in zip(self.lines, self.levels_db, distances_s, strict=True)
            if away_s.min() <= reach_s
        }

    def signature_lines(self, time_s: float) -> tuple[list[float], list[float]]:
        """The rising frequencies and the levels, at that time, of the loudest lines that were more than a flicker."""
        if not self.lines:
            return [], []
        hz, level_db = self._at(time_s)
        lasting = np.flatnonzero(self.heard.sum(axis=1) >= math.ceil(len(self.time_s) / _FLICKER_PARTS))
        kept = lasting[np.argsort(-level_db[lasting])[:_MOST_SIGNATURE_LINES]]
        kept = kept[np.argsort(hz[kept])]
        return hz[kept].round(4).tolist(), level_db[kept].round(2).tolist()

    def _at(self, time_s: float) -> tuple[RealArray, RealArray]:
        """Each line's frequency and level then, whether or not it was in a fade."""
        shift, level_db = (np.interp(time_s, self.time_s, curve) for curve in (self.shift, self.level_db))
        # An engine's lines and a generator's part when the speed changes, so the nearest times count most.
        weights = self._weights / (1 + ((self.time_s - time_s) / _NEAR_S) ** 2)
        own_shift = np.average(np.log(self.hz) - self.shift, axis=1, weights=weights)
        own_db = np.average(self.levels_db - self.level_db, axis=1, weights=self.heard)
        return np.exp(own_shift + shift), own_db + level_db


def _on_grid(past: LinePast, time_s: RealArray, step_s: float) -> list[RealArray]:
    """A line's frequency, error and level, and whether it was heard."""
    nearest = np.rint(np.interp(time_s, past.time_s, np.arange(len(past)))).astype(int)
    heard = abs(past.time_s[nearest] - time_s) <= max(step_s, 2.5)
    columns = past.frequency_hz, past.error_hz, past.level_db
    return [*(np.interp(time_s, past.time_s, column) for column in columns), heard.astype(float)]


def _common(values: RealArray, weights: RealArray) -> RealArray:
    """The curve that, with an offset for each line, fits them all best. A second pass gives strays less weight."""
    if not values.size:
        return np.empty(0)
    for _ in range(2):
        shares = weights / weights.sum(axis=1, keepdims=True)
        centred = values - (shares * values).sum(axis=1, keepdims=True)
        normal = np.diag(weights.sum(axis=0) * (1 + 1e-6)) - weights.T @ shares
        curve = np.linalg.solve(normal, (weights * centred).sum(axis=0))
        misses = weights * (centred - curve + (shares @ curve)[:, None]) ** 2
        weights = weights / (1 + misses / (9 * np.median(misses[weights > 0]) + 1e-12))
    return curve
