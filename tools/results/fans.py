"""A fan of beams: power over direction and frequency. It comes with no noise floor, so one is estimated here."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.tools.results.grams import FLOOR_EVERY, Axis, Rows

_FLOOR_POINTS = 32  # wide enough that a line heard in every beam stays above it


def directions_of(details: Mapping[str, Any]) -> Axis:
    return Axis(details["first_deg"], details["step_deg"], details["directions"])


def nearest(directions: Axis, angle_deg: float) -> int:
    apart_deg = directions.places - angle_deg
    return int(np.abs((apart_deg + 180) % 360 - 180).argmin())


def floor_of(level_db: RealArray) -> RealArray:
    """At each point, the median over all directions and the points around it. `level_db` is directions by points."""
    points = level_db.shape[1]
    size = min(_FLOOR_POINTS, points)
    every = 1 if size % 2 else 2  # half the points give as good a median
    blocks = level_db[:, : points - points % size : every].reshape(len(level_db), points // size, -1)
    middles = size * np.arange(points // size) + (size - 1) / 2
    return np.asarray(np.interp(np.arange(points), middles, np.median(blocks, axis=(0, 2))), np.float32)


def end_to_end(values: RealArray, directions: int) -> RealArray:
    """The directions as one long spectrum, in which each begins at a point where the floor is kept."""
    values = np.broadcast_to(values, (directions, values.shape[-1]))
    return np.pad(values, ((0, 0), (0, -values.shape[1] % FLOOR_EVERY)), "edge").ravel()


def one_direction(rows: Rows, axis: Axis, index: int) -> Rows:
    """Out of rows that hold all the directions `end_to_end`."""
    assert rows.floor_db is not None
    kept = math.ceil(axis.points / FLOOR_EVERY)
    codes = rows.codes[:, index * kept * FLOOR_EVERY :][:, : axis.points]
    return replace(rows, axis=axis, codes=codes, floor_db=rows.floor_db[:, :kept])


def all_directions(rows: Rows, row: int, axis: Axis, directions: int) -> Rows:
    """One of those rows, as a row for each direction."""
    assert rows.floor_db is not None
    codes, floor_db = rows.codes[row].reshape(directions, -1), rows.floor_db[row].reshape(directions, -1)
    return Rows(
        axis, rows.start_s[[row] * directions], rows.end_s[[row] * directions], codes[:, : axis.points], floor_db
    )
