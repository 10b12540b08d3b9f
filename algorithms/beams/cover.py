"""The directions in which beams must point to hear everything that an array can tell apart.

Two directions are as far apart as the rms difference of their phases across the array, in radians. A beam that is
`d` off a source loses about d^2 nepers of its power.
"""

import math
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.bearings.aperture import Aperture, toward

# Beams this far apart on a line, or on a lattice, lose 0.5 dB on average and under 1.8 dB at worst.
_ON_A_LINE, _ON_A_LATTICE = 1.1, 0.9
_THIN = 0.3  # an axis on which the array spans less than this cannot tell directions apart
_FINE = 0.35  # between the directions from which a lattice is drawn
_MOST_FINE = 400_000
_STEEPEST_DEG = (90.0, 45.0, 20.0)
_MOST_OFF_THE_HORIZON, _MOST = 256, 512  # beams


class Cover(NamedTuple):
    slownesses: RealArray  # beams x 3
    steepest_deg: float  # the highest elevation that they cover, up and down


def cover(aperture: Aperture, low: float, high: float) -> Cover | None:
    """Beams for the wavenumbers from `low` to `high`, in rad/m. None if even the horizon would take too many."""
    variances, axes = np.linalg.eigh(aperture.positions.T @ aperture.positions / len(aperture.positions))
    spans = high * np.sqrt(np.maximum(variances, 0))  # in rad, the longest last
    if spans[1] < _THIN:
        beams = _along_a_line(aperture, axes[:, 2], spans[2], low, high)
        return Cover(beams, 90.0) if len(beams) <= _MOST else None
    horizon = _round_the_horizon(axes * spans)
    if len(horizon) > _MOST:
        return None
    turns, tilts = (math.ceil(angle * span / _FINE) + 8 for angle, span in ((math.tau, spans[1]), (math.pi, spans[2])))
    if turns * tilts <= _MOST_FINE:
        tilt = np.linspace(-90, 90, tilts)[:, None]
        sphere = np.concatenate([toward(np.linspace(0, 360, turns), tilt).reshape(-1, 3) @ axes.T, horizon])
        for steepest_deg in _STEEPEST_DEG:
            beams = _lattice(sphere[abs(sphere[:, 2]) <= math.sin(math.radians(steepest_deg)) + 1e-9], axes * spans)
            if len(beams) <= _MOST_OFF_THE_HORIZON:
                return Cover(beams, steepest_deg)
    return Cover(horizon, 0.0)


def _along_a_line(aperture: Aperture, axis: RealArray, span: float, low: float, high: float) -> RealArray:
    """From broadside outward, without those that only repeat a nearer one, as they do above the aliasing frequency."""
    count = min(math.floor(span / _ON_A_LINE + 0.5), 4 * _MOST)
    apart = _ON_A_LINE / max(span, _ON_A_LINE)
    turns = np.outer(apart * np.arange(2 * count + 1), aperture.positions @ axis)
    # Whether two beams so many steps apart are alike, at each of a few wavenumbers.
    alike = [abs(np.exp(1j * k * turns).mean(axis=1)) ** 2 > math.exp(-((_ON_A_LINE / 2) ** 2)) for k in (high, low)]
    alike[1][: round(high / max(low, 1e-9))] = False  # neighbours are alike at the lower one, but are no aliases
    kept: list[int] = []
    for step in sorted(range(-count, count + 1), key=abs):
        if not all(each[abs(np.array(kept, int) - step)].any() for each in alike):
            kept.append(step)
    return np.outer(np.array(kept) * apart, axis)


def _round_the_horizon(scaled_axes: RealArray) -> RealArray:
    circle = toward(np.linspace(0, 360, 8 * _MOST + 1), 0)
    way = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(circle @ scaled_axes, axis=0), axis=1))])
    count = max(math.ceil(way[-1] / _ON_A_LINE), 1)
    return np.asarray(circle[np.searchsorted(way, np.arange(count) * (way[-1] / count))])


def _lattice(directions: RealArray, scaled_axes: RealArray) -> RealArray:
    """The middle of the directions in each cell of the lattice that holds any."""
    cells = np.rint(directions @ scaled_axes / _ON_A_LATTICE).astype(np.int64) @ [1, 1 << 20, 1 << 40]
    _, cell, counts = np.unique(cells, return_inverse=True, return_counts=True)
    return np.column_stack([np.bincount(cell, part) / counts for part in directions.T])
