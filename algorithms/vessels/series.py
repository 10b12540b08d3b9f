"""A record of any length, in bounded memory."""

from array import array
from dataclasses import dataclass, fields
from typing import Generic, TypeVar

import numpy as np

from hydrotone.algorithms.arrays import RealArray

_FINEST_S = 1.9  # takes every second one of readings a second apart


@dataclass
class Columns:
    """Arrays of one length, in order of time. A subclass names the others."""

    time_s: RealArray

    def __len__(self) -> int:
        return len(self.time_s)


AnyColumns = TypeVar("AnyColumns", bound=Columns)


class Series(Generic[AnyColumns]):
    """Rows with a value for each of the `columns`. When it is full, every other row goes, and it takes half as many."""

    def __init__(self, columns: type[AnyColumns], most_rows: int = 128) -> None:
        self._columns, self._width, self._most_rows = columns, len(fields(columns)), most_rows
        self._cells = array("d")  # which pickles quickly
        self.step_s = _FINEST_S

    def add(self, time_s: float, *values: float) -> None:
        if self._cells and time_s - self._cells[-self._width] < self.step_s:
            return
        if len(self._cells) == self._most_rows * self._width:
            self._keep(self._rows()[::2])
            self.step_s *= 2
        self._cells.extend((time_s, *values))

    def read(self, start_s: float = -np.inf, end_s: float = np.inf) -> AnyColumns:
        return self._columns(*self._rows(start_s, end_s).T)

    def forget(self, before_s: float) -> None:
        self._keep(self._rows(before_s))
        if 4 * len(self._cells) < self._most_rows * self._width:
            self.step_s = max(self.step_s / 2, _FINEST_S)

    def _rows(self, start_s: float = -np.inf, end_s: float = np.inf) -> RealArray:
        rows = np.array(self._cells).reshape(-1, self._width)
        return rows[rows[:, 0].searchsorted(start_s) : rows[:, 0].searchsorted(end_s, "right")]

    def _keep(self, rows: RealArray) -> None:
        self._cells = array("d", rows.tobytes())
