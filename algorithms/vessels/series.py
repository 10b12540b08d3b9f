"""A record of any length, in bounded memory."""

from array import array

import numpy as np

from hydrotone.algorithms.arrays import RealArray

_FINEST_S = 1.9  # takes every second one of readings a second apart


class Series:
    """Rows of a time and `width` values. When it is full, every other row goes, and it takes rows half as often."""

    def __init__(self, width: int, most_rows: int = 128) -> None:
        self._width, self._most_rows = width + 1, most_rows
        self._cells = array("d")  # which pickles quickly
        self.step_s = _FINEST_S

    def add(self, time_s: float, *values: float) -> None:
        if self._cells and time_s - self._cells[-self._width] < self.step_s:
            return
        if len(self._cells) == self._most_rows * self._width:
            self._keep(self.rows()[::2])
            self.step_s *= 2
        self._cells.extend((time_s, *values))

    def rows(self, start_s: float = -np.inf, end_s: float = np.inf) -> RealArray:
        """Rows by columns, of which the first is the time."""
        rows = np.array(self._cells).reshape(-1, self._width)
        return rows[rows[:, 0].searchsorted(start_s) : rows[:, 0].searchsorted(end_s, "right")]

    def forget(self, before_s: float) -> None:
        self._keep(self.rows(before_s))
        if 4 * len(self._cells) < self._most_rows * self._width:
            self.step_s = max(self.step_s / 2, _FINEST_S)

    def _keep(self, rows: RealArray) -> None:
        self._cells = array("d", rows.tobytes())
