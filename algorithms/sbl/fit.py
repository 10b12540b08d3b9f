"""The result of SBL, and the grid that it lies on."""

import math
from dataclasses import dataclass, field

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.sbl.toeplitz import spectrum, waveform

MAX_WINDOW_SAMPLES = 8192  # the covariance takes N^2 numbers
MAX_GRID_POINTS = 2**20


@dataclass(frozen=True)
class Fit:
    """A line spectrum. `frequency_hz` runs from 0 to half the rate for real input, and to the rate for complex input.

    `gamma` is the power of the complex exponential at each frequency: a real sine of amplitude a shows as a^2 / 4.
    `noise_variance` is that of one sample; in coloured noise, an array with the equivalent at each frequency.
    """

    frequency_hz: Array
    gamma: Array
    noise_variance: float | Array
    iterations: int
    snapshots: Array = field(repr=False)  # samples by measurements
    points: int = field(repr=False)  # the paper's M

    def amplitudes(self) -> Array:
        """The posterior mean diag(gamma) A^H Sigma^-1 Y: complex amplitudes, frequency by measurement."""
        from scipy.linalg import solve_toeplitz  # slow to import, and the detector has no need of it

        if not self.gamma.any():
            return np.zeros((len(self.gamma), self.snapshots.shape[1]), complex)
        column = waveform(self.points * self.gamma + self.noise_variance, self.points, self.snapshots)
        whitened = solve_toeplitz(column[: len(self.snapshots)], self.snapshots)
        return np.asarray(self.gamma[:, None] * spectrum(whitened.T, self.points).T)


def grid_points(size: int, rate: float, spacing: float | None) -> int:
    """M for windows of `size` samples: `spacing` Hz apart, as nearly as divides the rate; by default 4 N."""
    if not 4 <= size <= MAX_WINDOW_SAMPLES:
        raise ValueError(f"a window needs 4 to {MAX_WINDOW_SAMPLES} samples, not {size}: change the window or the rate")
    if spacing is None:
        return 4 * size
    if not (spacing > 0 and size <= round(rate / spacing) <= MAX_GRID_POINTS):
        raise ValueError(f"spacing must be from {rate / MAX_GRID_POINTS:.3g} to {rate / size:g} Hz; got {spacing}")
    return round(rate / spacing)


def to_samples(name: str, seconds: float, rate: float) -> int:
    if not (0 < rate < math.inf and 0.5 < seconds * rate < math.inf):
        raise ValueError(f"{name} must last at least one sample; got {seconds} s at a rate of {rate} Hz")
    return round(seconds * rate)


def in_double(samples: Array) -> Array:
    return np.ascontiguousarray(samples, complex if np.iscomplexobj(samples) else float)
