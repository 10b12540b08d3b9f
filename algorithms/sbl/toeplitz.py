"""The paper's update (Eq. 21), exact, in O(N^2) and at a cost that does not depend on the number of snapshots.

With S the snapshots' covariance and Sigma = noise + A diag(gamma) A^H, the update is

    gamma[m] *= q[m] / s[m],    q[m] = a_m^H Sigma^-1 S Sigma^-1 a_m,    s[m] = a_m^H Sigma^-1 a_m.

A is a Fourier matrix, so Sigma is Toeplitz and its inverse follows from its first column u alone. The sum of S down
its diagonals (`fold`) then gives tr(Sigma^-1 S) as a quadratic form in u, whose gradient in gamma is -q.

Every kernel serves real and complex data. A spectrum of real data holds the M // 2 + 1 points up to half the rate,
one of complex data all M, in the FFT's order. Hermitian matrices are read and written on and below the diagonal only.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload
from rocket_fft import good_size

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

# The noise is never modelled further below the total than this: at 90 dB, rounding reaches 1e-4 of q.
LEAST_NOISE = 1e-9


def spectrum(samples: Array, points: int) -> Array:
    """The zero-padded FFT along the last axis: one-sided for real samples."""
    return np.fft.fft(samples, points) if np.iscomplexobj(samples) else np.fft.rfft(samples, points)


def waveform(values: Array, points: int, like: Array) -> Array:
    """The inverse of `spectrum`, real if `like` is."""
    return np.fft.ifft(values, points) if np.iscomplexobj(like) else np.fft.irfft(values, points)


@overload(spectrum, strict=False)
def _spectrum(samples: Any, points: Any) -> Callable[..., Array]:
    if isinstance(samples.dtype, types.Complex):
        return lambda samples, points: np.fft.fft(samples, points)
    return lambda samples, points: np.fft.rfft(samples, points)


@overload(waveform, strict=False)
def _waveform(values: Any, points: Any, like: Any) -> Callable[..., Array]:
    if isinstance(like.dtype, types.Complex):
        return lambda values, points, like: np.fft.ifft(values, points)
    return lambda values, points, like: np.fft.irfft(values, points)


@kernel
def fold(covariance: Array, scale: float, taper: Array, points: int, folded: Array) -> Array:
    """Sum S = scale * covariance down its diagonals into `folded`, and return S's tapered periodogram.

    The periodogram is the mean over the snapshots, scaled so that white noise shows at its variance.
    """
    size = len(covariance)
    lags = np.zeros(size, covariance.dtype)  # longest first, so that it runs the same way as a row
    for i in range(size - 1, -1, -1):
        row, target, sums = covariance[i], folded[i], lags[size - 1 - i :]
        below = folded[i + 1, 1:] if i + 1 < size else np.zeros(size, covariance.dtype)
        weight = taper[i]
        for j in range(i + 1):
            target[j] = scale * row[j] + below[j]
            sums[j] += weight * taper[j] * row[j]
    lags[-1] /= 2
    return np.asarray(spectrum(lags[::-1].copy(), points).real * (2 * scale / (taper * taper).sum()))


@kernel
def inverse_column(power: Array, points: int, like: Array) -> Array:
    """The first column of the inverse of A diag(power) A^H, by Levinson and Durbin. `like` gives the size and type."""
    size = len(like)
    lags = waveform(power.astype(np.complex128), points, like)[size - 1 :: -1] * points
    # The forward and backward predictors are kept apart, so that the loop has unit stride and vectorises.
    forward, backward = np.zeros(size, like.dtype), np.zeros(size, like.dtype)
    forward[0] = backward[-1] = 1
    lags = np.concatenate((lags[:1], lags))  # the last pass looks one lag ahead, and its result is not used
    error, mismatch = lags[-1].real, lags[-2]
    least_error = power.min() * points  # true in exact arithmetic
    for order in range(1, size):
        reflection = mismatch * (-1 / error)
        mirror = reflection.conjugate()
        error = max(error * (1 - (reflection * mirror).real), least_error)
        shifted, ahead = backward[size - 1 - order :], lags[size - 1 - order :]
        mismatch *= 0
        for i in range(order + 1):
            f, b = forward[i], shifted[i]
            shifted[i] = b + mirror * f
            f += reflection * b
            forward[i] = f
            mismatch += f * ahead[i]
    return np.asarray(forward * (1 / error))


@kernel
def _reflect(column: Array) -> Array:
    """The second generator of the inverse: the column reversed, conjugated and moved down by one."""
    out = np.zeros_like(column)
    for i in range(1, len(column)):
        out[i] = column[-i].conjugate()
    return out


@kernel
def _apply_folded(folded: Array, u: Array) -> Array:
    """D u, where D[i, j] = Q[i, j] - conj(Q[N - i, N - j]): two products with Q in one pass over its lower half."""
    v = _reflect(u)
    by_u, by_v = np.zeros_like(u), np.zeros_like(u)
    for i in range(len(u)):
        row, u_i, v_i = folded[i], u[i], v[i]
        sum_u, sum_v = row[i] * u_i, row[i] * v_i
        for j in range(i):
            q = row[j]
            sum_u += q * u[j]
            sum_v += q * v[j]
            by_u[j] += q.conjugate() * u_i
            by_v[j] += q.conjugate() * v_i
        by_u[i], by_v[i] = sum_u, sum_v
    return np.asarray(by_u - _reflect(by_v))


@kernel
def _solve(u: Array, right: Array) -> Array:
    """Sigma^-1 right, from u = Sigma^-1 e0 by the Gohberg-Semencul formula."""
    size = len(u)
    points = good_size(2 * size, True)
    first, second, wanted = spectrum(u, points), spectrum(_reflect(u), points), spectrum(right, points)
    left = spectrum(waveform(first.conjugate() * wanted, points, u)[:size], points)
    other = spectrum(waveform(second.conjugate() * wanted, points, u)[:size], points)
    return np.asarray(waveform(first * left - second * other, points, u)[:size] * (1 / u[0].real))


@kernel
def iterate(folded: Array, gamma: Array, noise: Array, points: int, most: int, tolerance: float) -> tuple[int, bool]:
    """Update `gamma` in place up to `most` times. Return how often, and whether it settled.

    S must have a trace of 1. `noise` is the noise variance at each grid point: a constant for white noise. Gamma has
    settled when the sum of its changes is under `tolerance` times its own sum.
    """
    size = len(folded)
    for count in range(1, most + 1):
        u = inverse_column(gamma + noise / points, points, folded[0])
        right = 2 * _apply_folded(folded, u)
        right[0] -= (u.conjugate() * right).sum().real / (2 * u[0].real)
        of_u = spectrum(u, points)
        of_v = spectrum(_solve(u, right), points)
        of_w = spectrum(u * np.arange(size, -size, -2), points)
        change = total = 0.0
        for m in range(len(gamma)):
            q, s = (of_v[m].conjugate() * of_u[m]).real, (of_w[m].conjugate() * of_u[m]).real
            updated = min(gamma[m] * q / s, 1.0) if q > 0 and s > 0 else 0.0  # the bounds catch rounding errors only
            change += abs(updated - gamma[m])
            total += gamma[m]
            gamma[m] = updated if updated > 1e-200 else 0.0  # denormal numbers are slow
        if change <= tolerance * total:
            return count, True
    return most, False
