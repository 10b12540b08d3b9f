"""The plane waves that best fit the phases across an array.

The fit of a direction is its beam power over that of a perfect match: from 0 to 1, and about 1 less the variance of the
phase errors in rad^2. A grid finds the lobes, and Gauss-Newton steps climb each to its top.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, RealArray
from hydrotone.algorithms.bearings.aperture import Aperture

_GRID_BUDGET = 150_000  # directions x channels: past it, the grid uses only the middle of the array
_MOST_DIRECTIONS = 40_000
_FEWEST_CHANNELS = 12
_MOST_LOBES = 12
_THIN = 0.1  # of the array's spread, across the mirror plane: with less, a lobe and its image are one lobe
UNSEEN_RAD = 0.2  # rms phase along one axis of the array: less is lost among the hydrophones' errors
_OFF_GRID = 0.55  # the least share of a lobe's fit that its best grid point may have
_FINE_RAD = 0.02  # of phase across the array: a step that changes less ends the climb
_LOBE_RAD = 1.5  # rms phase difference across the array between directions in different lobes


@dataclass(frozen=True)
class Wavefront:
    """One frequency's phase at each channel, in the aperture's order."""

    offsets: RealArray  # channels x 3: position times wavenumber, rad
    phase: RealArray  # channels
    weight: RealArray  # channels

    def middle(self, channels: int) -> "Wavefront":
        """The innermost channels, with weights that sum to 1 and offsets from their weighted centre."""
        weight = self.weight[:channels] / self.weight[:channels].sum()
        return Wavefront(self.offsets[:channels] - weight @ self.offsets[:channels], self.phase[:channels], weight)

    def moments(self) -> RealArray:
        return np.asarray((self.offsets.T * self.weight) @ self.offsets)

    def fit(self, directions: RealArray) -> RealArray:
        # NumPy's sine and cosine are vectorised, and so many times faster, only in single precision.
        error = directions.astype(np.float32, copy=False) @ self.offsets.T.astype(np.float32)
        error -= self.phase.astype(np.float32)
        weight = self.weight.astype(np.float32)
        return np.asarray((np.cos(error) @ weight) ** 2 + (np.sin(error) @ weight) ** 2)


@dataclass(frozen=True)
class Lobes:
    """Directions that fit better than their neighbours."""

    directions: RealArray  # lobes x 3, unit vectors
    fit: RealArray  # lobes
    cells: int  # about how many independent directions were tried
    unknowns: int  # angles fitted
    mirror: RealArray  # normal of the plane in which the array may confuse a direction with its image
    moments: RealArray  # 3 x 3

    def depth_share(self) -> float:
        """How much of the array's spread (a variance) lies across the mirror plane."""
        return float(self.mirror @ self.moments @ self.mirror / np.trace(self.moments))

    def apart(self, direction: RealArray) -> BoolArray:
        """Which of the directions lie outside the lobe of this one, and in a thin array of its mirror image too."""
        outside = _apart(self.directions, direction, self.moments)
        if self.depth_share() < _THIN:
            outside &= _apart(self.directions, reflect(direction, self.mirror), self.moments)
        return outside


def search(aperture: Aperture, wave: Wavefront, wavenumber: float, sphere: bool) -> Lobes | None:
    """Search the aperture's circle, or the whole sphere. None if the array is too many wavelengths wide for it."""
    steps_per_rad = np.maximum(wavenumber * aperture.inner_length_m, 5)
    sizes = 4 * np.pi * steps_per_rad**2 if sphere else 2 * np.pi * steps_per_rad
    total = len(sizes)
    affordable = np.count_nonzero(sizes * np.arange(1, total + 1) <= _GRID_BUDGET)
    channels = min(total, max(int(affordable), _FEWEST_CHANNELS))
    if sizes[channels - 1] > _MOST_DIRECTIONS:
        return None

    size = round(2 ** (np.ceil(4 * np.log2(sizes[channels - 1])) / 4))  # few sizes, so that grids can be kept
    if sphere:
        grid, mirror, fixed = _sphere(size), aperture.normal, np.zeros(3)
    else:
        plane = np.array([aperture.front, aperture.along])
        grid, mirror, fixed = _circle(size) @ plane.astype(np.float32), aperture.front, aperture.pole
    if wavenumber * (aperture.thickness_m if sphere else aperture.depth_m) < UNSEEN_RAD:
        grid = grid[grid @ mirror > -1 / steps_per_rad[channels - 1]]  # the other half looks the same

    part = wave.middle(channels)
    directions = _peaks(grid, part.fit(grid), part.moments())
    directions = np.concatenate([directions, reflect(directions, mirror)])
    while channels < total:
        directions = _climb(part, directions, fixed, steps=2)
        channels *= 2
        part = wave.middle(channels)
    directions = _climb(part, directions, fixed, steps=4)
    return Lobes(directions, part.fit(directions), int(sizes[-1] / 4), 1 + sphere, mirror, part.moments())


def _peaks(grid: RealArray, fit: RealArray, moments: RealArray) -> RealArray:
    """The best point of each lobe that could turn out highest once off the grid."""
    high = fit >= _OFF_GRID * fit.max()
    grid = grid[high][np.argsort(-fit[high])]
    peaks: list[RealArray] = []
    while len(grid) and len(peaks) < _MOST_LOBES:
        peaks.append(grid[0])
        grid = grid[_apart(grid, grid[0], moments)]
    return np.array(peaks, float)


def _climb(wave: Wavefront, directions: RealArray, fixed: RealArray, steps: int) -> RealArray:
    """Move each direction up its lobe, but never along `fixed`."""
    moments = wave.moments()
    # Damping keeps steps short where the phases barely depend on the angle, as at the end of a line array.
    length = np.sqrt(np.trace(moments))
    damping = 0.02 * min(length, length**2) * np.eye(3)
    free = np.eye(3) - np.outer(fixed, fixed)
    levers = wave.offsets * wave.weight[:, None]
    for _ in range(steps):
        error = (wave.phase - directions @ wave.offsets.T).astype(np.float32)
        phasors = np.cos(error) + 1j * np.sin(error)
        slope = ((phasors @ levers) / (phasors @ wave.weight + 1e-9)[:, None]).imag
        tangent = free - directions[:, :, None] * directions[:, None]
        step = np.linalg.solve(tangent @ moments @ tangent + damping, tangent @ slope[:, :, None])[:, :, 0]
        directions = directions + step
        directions /= np.sqrt((directions**2).sum(axis=1, keepdims=True))
        if np.abs(step).max() * max(length, 10) < _FINE_RAD:
            break
    return directions


def _apart(directions: RealArray, direction: RealArray, moments: RealArray) -> BoolArray:
    difference = directions - direction
    return np.asarray(((difference @ moments) * difference).sum(axis=1) > _LOBE_RAD**2)


def reflect(directions: RealArray, normal: RealArray) -> RealArray:
    return np.asarray(directions - 2 * (directions @ normal)[..., None] * normal)


@cache
def _circle(size: int) -> RealArray:
    angle = 2 * np.pi * np.arange(size) / size
    return np.column_stack([np.cos(angle), np.sin(angle)]).astype(np.float32)


@cache
def _sphere(size: int) -> RealArray:
    """Evenly spread unit vectors: a Fibonacci lattice."""
    up = (2 * np.arange(size) + 1) / size - 1
    level = np.sqrt(1 - up**2) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(size))
    return np.column_stack([level.real, level.imag, up]).astype(np.float32)
