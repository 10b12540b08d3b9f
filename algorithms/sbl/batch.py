"""SBL from a cold start, in white noise, as the paper gives it."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from hydrotone.algorithms.arrays import Array, as_channels
from hydrotone.algorithms.jit import kernel
from hydrotone.algorithms.sbl.fit import Fit, grid_points, hann, in_double, to_samples
from hydrotone.algorithms.sbl.toeplitz import LEAST_NOISE, fold, iterate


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
    if sources is not None and not 1 <= sources * columns_a_source < size:
        raise ValueError(
            f"sources must be from 1 to {(size - 1) // columns_a_source} for {size} samples, not {sources}"
        )
    if iterations < 1:
        raise ValueError(f"iterations must be at least 1; got {iterations}")
    covariance = snapshots @ snapshots.conj().T
    energy = covariance.trace().real / count
    if not math.isfinite(energy):
        raise ValueError("y holds NaN or infinite samples: replace them, with zeros for example")

    # Solving at unit energy makes the result independent of the input's scale.
    scale = 1 / (energy * count) if energy else 0.0
    folded = np.empty_like(covariance)
    gamma = np.maximum(fold(covariance, scale, np.ones(size), points, folded), 0) / size
    variance, done = 0.0, 0
    if energy and sources is None:
        variance = _median_variance(fold(covariance, scale, hann(size), points, folded), count)
        done, _ = iterate(folded, gamma, np.full(len(gamma), variance), points, iterations, tolerance)
    elif energy and sources is not None:
        residual = _Residual(covariance, scale, points, sources)
        variance, settled = residual.variance(gamma), False
        while done < iterations and not settled:
            _, settled = iterate(folded, gamma, np.full(len(gamma), variance), points, 1, tolerance)
            variance, done = residual.variance(gamma), done + 1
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


def _median_variance(periodogram: Array, count: int) -> float:
    median_over_mean = (1 - 1 / (9 * count)) ** 3  # of a chi-square variable, by Wilson and Hilferty
    return max(float(np.median(periodogram)) / median_over_mean, LEAST_NOISE)


class _Residual:
    """Eq. 22: tr((I - P) S) / (N - K), for S of unit trace. The peaks seldom move, so what they cost is kept."""

    def __init__(self, covariance: Array, scale: float, points: int, sources: int) -> None:
        self._covariance, self._scale, self._points, self._sources = covariance, scale, points, sources
        self._real = not np.iscomplexobj(covariance)
        self._columns: dict[int, Array] = {}  # a peak's columns of A, and S times them, as rows
        self._variances: dict[bytes, float] = {}

    def variance(self, gamma: Array) -> float:
        peaks = _strongest_peaks(gamma, self._sources, not self._real)
        key = peaks.tobytes()
        if key not in self._variances:
            self._variances[key] = self._project(peaks.tolist())
        return self._variances[key]

    def _project(self, peaks: list[int]) -> float:
        size = len(self._covariance)
        for peak in set(peaks) - self._columns.keys():
            rows = np.exp(2j * np.pi * peak / self._points * np.arange(size))[None]
            if self._real:  # the sine vanishes at 0 Hz and at half the rate
                rows = np.concatenate([rows.real, rows.imag][: 2 if 2 * peak % self._points else 1])
            self._columns[peak] = np.stack([rows, rows @ self._covariance.T])
        basis, image = np.concatenate([self._columns[peak] for peak in peaks], axis=1)
        explained = np.linalg.solve(basis.conj() @ basis.T, basis.conj() @ image.T).trace().real * self._scale
        return max(float(1 - explained) / (size - len(basis)), LEAST_NOISE)


@kernel
def _strongest_peaks(gamma: Array, count: int, circular: bool) -> Array:
    """The indices of the `count` highest local maxima, ascending; at least that of the highest point."""
    last = len(gamma) - 1
    height = np.zeros(len(gamma))
    for m in range(len(gamma)):
        before = gamma[m - 1] if m or circular else 0.0
        after = gamma[m + 1] if m < last else gamma[0] * circular
        if gamma[m] > before and gamma[m] >= after:
            height[m] = gamma[m]
    chosen = np.zeros(len(gamma), np.bool_)
    chosen[gamma.argmax()] = True
    candidates = np.flatnonzero(height)
    for rank in np.argsort(-height[candidates])[:count]:
        chosen[candidates[rank]] = True
    return np.flatnonzero(chosen)
