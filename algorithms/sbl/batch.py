"""SBL from a cold start, in white noise, as the paper gives it."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from hydrotone.algorithms.arrays import Array, ComplexArray, IntArray, RealArray, as_channels, hann
from hydrotone.algorithms.jit import kernel
from hydrotone.algorithms.sbl.covariance import lower_covariance
from hydrotone.algorithms.sbl.fit import Fit, grid_points, in_double, to_samples
from hydrotone.algorithms.sbl.toeplitz import LEAST_NOISE, empty_fold, fold, iterate, strongest_peaks

_RIDGE = 1e-13  # on a fine grid, peaks can be so close that their columns are not independent


def estimate(
    y: ArrayLike,
    rate: float,
    spacing: float | None = None,
    sources: int | None = None,
    *,
    window: float | None = None,
    stride: float | None = None,
    iterations: int = 500,
    tolerance: float = 1e-3,
) -> Fit:
    """Find the lines common to all columns of `y` (samples by measurements, real or complex).

    With `window` (seconds), each column is first cut into snapshots `stride` apart: one column then gives the paper's
    snapshots over time, several its snapshots over sensors and time.

    `spacing` is the grid in Hz, by default a quarter of the FFT's. `sources` is the paper's K: with it, the noise
    variance is what the K strongest peaks leave unexplained (Eq. 22), renewed each iteration. Without it, the variance
    comes from the median of the spectrum, which fails if lines fill half the band. For coloured noise use `Sliding`.

    Gamma starts as the periodogram. The iterations stop once it changes by less than `tolerance` of its sum.
    """
    snapshots = _cut(in_double(as_channels(y)), rate, window, stride)
    size, count = snapshots.shape
    points = grid_points(size, rate, spacing)
    columns_a_source = 1 if np.iscomplexobj(snapshots) else 2
    most_sources = (size - 1) // columns_a_source
    if sources is not None and sources not in range(1, most_sources + 1):
        raise ValueError(f"sources must be from 1 to {most_sources} for {size} samples, and whole; got {sources}")
    if iterations < 1:
        raise ValueError(f"iterations must be at least 1; got {iterations}")
    covariance = lower_covariance(np.ascontiguousarray(snapshots))
    energy = covariance.trace().real / count
    if not math.isfinite(energy):
        raise ValueError("y holds NaN or infinite samples: replace them, with zeros for example")

    # Solving at unit energy makes the result independent of the input's scale.
    scale = 1 / (energy * count) if energy else 0.0
    folded = empty_fold(covariance)
    gamma = fold(covariance, scale, np.ones(size), points, folded) / size
    variance, done = 0.0, 0
    if energy and sources is None:
        variance = _median_variance(fold(covariance, scale, hann(size), points, folded), count)
        noise = np.full(len(gamma), variance)
        done, _, _ = iterate(folded, gamma, noise, points, iterations, tolerance, calm=0.0, peaks=0)
    elif energy and sources is not None:
        residual = _Residual(_square_root(snapshots, covariance), scale, points, int(sources))
        variance, settled = residual.variance(gamma), False
        while done < iterations and not settled:
            noise, left = np.full(len(gamma), variance), iterations - done
            more, settled, _ = iterate(folded, gamma, noise, points, left, tolerance, calm=0.0, peaks=int(sources))
            variance, done = residual.variance(gamma), done + more
    return Fit(np.arange(len(gamma)) * rate / points, gamma * energy, variance * energy, done, snapshots, points)


def _cut(y: Array, rate: float, window: float | None, stride: float | None) -> Array:
    if not (y.size and 0 < rate < math.inf):
        raise ValueError(f"estimate needs samples and a positive rate; got the shape {y.shape} at {rate} Hz")
    if window is None:
        if stride is not None:
            raise ValueError("stride needs a window: give window in seconds too")
        return y
    size = to_samples("window", window, rate)
    if size > len(y):
        raise ValueError(f"y is shorter than the window: {len(y)} samples against {size}")
    hop = size if stride is None else to_samples("stride", stride, rate)
    return sliding_window_view(y, size, axis=0)[::hop].reshape(-1, size).T


def _median_variance(periodogram: RealArray, count: int) -> float:
    median_over_mean = (1 - 1 / (9 * count)) ** 3  # of a chi-square variable, by Wilson and Hilferty
    return max(float(np.median(periodogram)) / median_over_mean, LEAST_NOISE)


def _square_root(snapshots: Array, covariance: Array) -> Array:
    """A matrix R of at most N columns with R R^H = Y Y^H."""
    if snapshots.shape[1] <= len(snapshots):
        return snapshots
    powers, vectors = np.linalg.eigh(covariance[:, : len(snapshots)])
    return np.asarray(vectors * np.sqrt(np.maximum(powers, 0)))


class _Residual:
    """Eq. 22: tr((I - P) S) / (N - K), for S = scale R R^H of unit trace. It changes only when the peaks move."""

    def __init__(self, root: Array, scale: float, points: int, sources: int) -> None:
        self._root, self._scale, self._sources = root, scale, sources
        self._real = not np.iscomplexobj(root)
        self._points = points
        self._variances: dict[bytes, float] = {}

    def variance(self, gamma: RealArray) -> float:
        peaks = strongest_peaks(gamma, self._sources, not self._real)
        key = peaks.tobytes()
        if key not in self._variances:
            self._variances[key] = self._project(peaks)
        return self._variances[key]

    def _project(self, peaks: IntArray) -> float:
        size = len(self._root)
        rows = _conjugate_tones(peaks, self._points, size)
        if self._real:  # the sine vanishes at 0 Hz and at half the rate
            rows = np.concatenate([rows.real, rows.imag[2 * peaks % self._points > 0]])
        parts = rows @ self._root
        gram = rows @ rows.conj().T + _RIDGE * size * np.eye(len(rows))
        explained = np.linalg.solve(gram, parts @ parts.conj().T).trace().real * self._scale
        return max(float(1 - explained) / (size - len(rows)), LEAST_NOISE)


@kernel
def _conjugate_tones(peaks: IntArray, points: int, size: int) -> ComplexArray:
    """The rows of A^H at `peaks`. Each pass doubles the samples that are known, so rounding errors stay small."""
    rows = np.ones((len(peaks), size), np.complex128)
    for k in range(len(peaks)):
        known = 1
        while known < size:
            turn, source, target = np.exp(-2j * np.pi * (peaks[k] * known % points) / points), rows[k], rows[k, known:]
            for n in range(min(known, size - known)):
                target[n] = source[n] * turn
            known *= 2
    return rows
