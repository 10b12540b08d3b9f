"""Rows of a waterfall, and how they become pixels.

A level is kept as one byte, a code for its decibels over the noise. Code 0 means that there is no data.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hydrotone.algorithms.arrays import IntArray, RealArray, decibels

Records = NDArray[np.void]  # one-dimensional, with named fields

FLOOR_EVERY = 8  # the floor is smooth, so it is kept at every eighth point
_SLACK_S = 1e-6  # a time on the edge between two rows belongs to the earlier, whatever the rounding


@dataclass(frozen=True)
class Scale:
    """Code `c` stands for `zero_db + c * step_db`."""

    zero_db: float
    step_db: float

    def encode(self, over_db: RealArray) -> IntArray:
        codes = np.rint((over_db - self.zero_db) / self.step_db)
        return np.asarray(np.fmin(np.fmax(codes, 1), 255), np.uint8)  # fmax turns NaN into the lowest level

    def decode(self, codes: IntArray) -> RealArray:
        return self.zero_db + self.step_db * codes.astype(np.float32)

    @cached_property
    def powers(self) -> RealArray:
        return np.asarray(10 ** (self.decode(np.arange(256)) / 10))


@dataclass(frozen=True)
class Axis:
    """Point `i` is at `first + i * step`, in Hz or degrees."""

    first: float
    step: float
    points: int

    @property
    def span(self) -> tuple[float, float]:
        """From the first point to the last. A lone point is one step wide."""
        return self.first, self.first + self.step * max(self.points - 1, 1)

    @property
    def places(self) -> RealArray:
        return np.asarray(self.first + self.step * np.arange(self.points))

    @property
    def row_type(self) -> np.dtype[np.void]:
        """A record that holds one of the `Rows` on this axis."""
        levels = [("codes", "u1", (self.points,)), ("floor", "f2", (math.ceil(self.points / FLOOR_EVERY),))]
        return np.dtype([("start_s", "f8"), ("end_s", "f8"), *levels])

    def edges(self, low: float, high: float, columns: int) -> tuple[IntArray, int]:
        """The first point of each column from `low` to `high`, and the point after the last column's."""
        edges = (np.linspace(low, high, columns + 1) - self.first) / self.step
        crowded = edges[1] - edges[0] > 1
        firsts = np.ceil(edges[:-1]) if crowded else np.rint((edges[:-1] + edges[1:]) / 2)
        firsts = firsts.clip(0, self.points - 1).astype(np.intp)
        return firsts, int(np.clip(math.floor(edges[-1]), firsts[-1], self.points - 1)) + 1


@dataclass(frozen=True)
class Rows:
    """Rows in order of time. Each stands for the audio from its `start_s` to its `end_s`."""

    axis: Axis
    start_s: RealArray
    end_s: RealArray
    codes: IntArray  # rows by points
    floor_db: RealArray | None  # rows by every FLOOR_EVERY-th point

    def floor_at(self, row: int, places: RealArray) -> RealArray | None:
        if self.floor_db is None:
            return None
        return np.asarray(np.interp(places, self.axis.places[::FLOOR_EVERY], self.floor_db[row]))


def row_of(time_s: float, row_s: float) -> int:
    """Row `k` ends at `(k + 1) * row_s`, and includes that instant."""
    return math.floor((time_s - _SLACK_S) / row_s)


def paint(
    batches: Iterable[Rows], scale: Scale, band: tuple[float, float], columns: int, rows: range, row_s: float
) -> IntArray:
    """Codes for `rows`, newest first; a later batch covers an earlier one.

    A pixel takes the strongest of its points, so that no narrow line is lost, and the mean power over its time.
    """
    image = np.zeros((len(rows), columns), np.uint8)
    edges_s = np.arange(rows.start, rows.stop + 1) * row_s
    for batch in batches:
        bounds = np.searchsorted(batch.end_s, edges_s + _SLACK_S)
        firsts, counts = bounds[:-1], np.diff(bounds)
        # A row in which none of the batch's rows ends shows the one that is under way.
        covered = np.append(batch.start_s, np.inf)[firsts] < edges_s[1:] - _SLACK_S
        if not covered.any():
            continue
        firsts, counts = firsts[covered], counts[covered].clip(1)
        starts, stop = batch.axis.edges(*band, columns)
        peaks = np.maximum.reduceat(batch.codes[: firsts[-1] + counts[-1], :stop], starts, axis=1)
        image[covered] = peaks[firsts] if counts.max() == 1 else _mean_codes(peaks, firsts, counts, scale)
    return image[::-1]


def _mean_codes(codes: IntArray, firsts: IntArray, counts: IntArray, scale: Scale) -> IntArray:
    total = np.zeros((len(firsts), codes.shape[1]), np.float32)
    for offset in range(counts.max()):
        more = counts > offset
        total[more] += scale.powers.take(codes[firsts[more] + offset])
    return scale.encode(decibels(total / counts[:, None].astype(np.float32)))
