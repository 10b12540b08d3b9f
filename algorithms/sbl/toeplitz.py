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
_LANES = 8  # loops run over whole vectors of this length, on into zeros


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


def empty_fold(covariance: Array) -> Array:
    """The array that `fold` fills. It stays zero outside the wedge, so that rows can be read in whole vectors."""
    size = len(covariance)
    return np.zeros((size + 1, size // 2 + 1 + _LANES), covariance.dtype)


@kernel
def fold(covariance: Array, scale: float, taper: Array, points: int, folded: Array) -> Array:
    """Fold S = scale * covariance into `folded`, and return S's periodogram under the symmetric `taper`.

    D[i, j] is the sum of S down the diagonal from (i, j), less the same from (N - j, N - i). It is Hermitian, and
    changes sign when turned about its centre, so the wedge j <= i < N - j holds all of it. Its diagonal is halved.
    The periodogram is the mean over the snapshots, scaled so that white noise shows at its variance.
    """
    size = len(covariance)
    lags = np.zeros(size, covariance.dtype)  # longest first, so that it runs the same way as a row
    pairs = np.empty(size, covariance.dtype)
    for i in range(size - 1, -1, -1):
        row, across, width = covariance[i], covariance[::-1, size - 1 - i], min(i + 1, size - i)
        for j in range(width):
            pairs[j] = row[j] + across[j]
        pairs[width - 1] *= 0.25 if 2 * i + 1 == size else 0.5  # it is on the diagonal, or was counted twice, or both
        target, below, sums, weight = folded[i], folded[i + 1, 1:], lags[size - 1 - i :], taper[i]
        for j in range(width):
            target[j] = scale * pairs[j] + below[j]
            sums[j] += weight * taper[j] * pairs[j]
    return np.asarray(spectrum(lags[::-1].copy(), points).real * (2 * scale / (taper * taper).sum()))


@kernel
def inverse_column(power: Array, points: int, like: Array) -> Array:
    """The first column of the inverse of A diag(power) A^H, by Levinson and Durbin. `like` gives the size and type."""
    size = len(like)
    column = waveform(power.astype(np.complex128), points, like)
    # The forward and backward predictors are kept apart, so that the loop has unit stride and vectorises.
    forward, backward, lags = np.zeros(size, like.dtype), np.zeros(size, like.dtype), np.zeros(size + 1, like.dtype)
    for i in range(size):
        lags[size - i] = column[i] * points
    forward[0] = backward[size - 1] = 1
    error, mismatch = lags[size].real, lags[size - 1]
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
def _apply_folded(folded: Array, u: Array, out: Array) -> None:
    """D u. Each number of the wedge stands at four places in D, so one pass over it makes four products."""
    size = len(u)
    plain = np.zeros(size + _LANES + 1, u.dtype)
    turned, by_plain, by_turned = plain.copy(), plain.copy(), plain.copy()  # rows of one array would not vectorise
    for i in range(size):
        plain[i], turned[size - i] = u[i], u[i].conjugate()
    for i in range(0, size, 2):  # two rows at a time spare half the loads and stores of the vectors
        upper, lower = folded[i], folded[i + 1]
        p0, p1, t0, t1 = plain[i], plain[i + 1], turned[i], turned[i + 1]
        upper_p = upper_t = lower_p = lower_t = p0 * 0
        for j in range((min(i + 1, size - i - 1) // _LANES + 1) * _LANES):
            a, b, p, t = upper[j], lower[j], plain[j], turned[j]
            upper_p, upper_t, lower_p, lower_t = upper_p + a * p, upper_t + a * t, lower_p + b * p, lower_t + b * t
            by_plain[j] += a.conjugate() * p0 + b.conjugate() * p1
            by_turned[j] += a.conjugate() * t0 + b.conjugate() * t1
        by_plain[i] += upper_p
        by_plain[i + 1] += lower_p
        by_turned[i] += upper_t
        by_turned[i + 1] += lower_t
    for i in range(size):
        out[i] = by_plain[i] - by_turned[size - i].conjugate()


@kernel
def iterate(folded: Array, gamma: Array, noise: Array, points: int, most: int, tolerance: float) -> tuple[int, bool]:
    """Update `gamma` in place up to `most` times. Return how often, and whether it settled.

    S must have a trace of 1. `noise` is the noise variance at each grid point: a constant for white noise. Gamma has
    settled when the sum of its changes is under `tolerance` times its own sum.

    With g = 2 D u - (u^H D u / u[0]) e0, q is Re(conj(F v) F u) / u[0] for v = Sigma^-1 g. By the Gohberg-Semencul
    formula, F v follows from the correlation of u with g and the tail of their convolution. FFTs go in batches,
    which cost little more than one.
    """
    size = len(folded) - 1
    short = good_size(2 * size, True)
    factors, terms = np.zeros((2, short), folded.dtype), np.zeros((4, points), folded.dtype)
    g = factors[1, :size]
    for count in range(1, most + 1):
        u = inverse_column(gamma + noise / points, points, g)
        first = u[0].real
        _apply_folded(folded, u, g)
        form = 0.0
        for n in range(size):
            form += (u[n].conjugate() * g[n]).real
            factors[0, n] = u[n]
        g[0] -= form / (2 * first)
        products = spectrum(factors, short)
        for m in range(products.shape[1]):
            of_u, of_g = products[0, m], products[1, m]
            products[0, m], products[1, m] = of_u.conjugate() * of_g, of_u * of_g
        correlation, convolution = waveform(products, short, u)
        for n in range(size):
            terms[0, n], terms[1, n], terms[2, n] = u[n], (size - 2 * n) * u[n], correlation[n]
            terms[3, size + n - points * (size + n >= points)] = convolution[size + n]
        spectra = spectrum(terms, points)
        change = total = 0.0
        for m in range(len(gamma)):
            of_u = spectra[0, m]
            q = (of_u * of_u.conjugate()).real * spectra[2, m].real - (of_u * of_u * spectra[3, m].conjugate()).real
            s = (spectra[1, m].conjugate() * of_u).real * first / 2
            updated = min(gamma[m] * q / s, 1.0) if min(q, s) > 0 else 0.0  # the bounds catch rounding errors only
            change += abs(updated - gamma[m])
            total += gamma[m]
            gamma[m] = updated if updated > 1e-200 else 0.0  # denormal numbers are slow
        if change <= tolerance * total:
            return count, True
    return most, False
