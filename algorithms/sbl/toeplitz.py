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

from hydrotone.algorithms.arrays import Array, ComplexArray, IntArray, RealArray
from hydrotone.algorithms.jit import kernel
from hydrotone.algorithms.sbl.vectors import (
    REALS,
    aligned_rows,
    load,
    load_upwards,
    mirrored,
    repeated,
    store,
    total,
    width,
)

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


def empty_fold(covariance: Array) -> Array:
    """The array that `fold` fills. It stays zero outside the wedge, so that rows can be read in whole vectors."""
    size = len(covariance)
    return aligned_rows(size + 1, size // 2 + 2 + REALS, covariance)


@kernel
def fold(covariance: Array, scale: float, taper: RealArray, points: int, folded: Array) -> RealArray:
    """Fold S = scale * covariance into `folded`, and return S's periodogram under the symmetric `taper`.

    D[i, j] is the sum of S down the diagonal from (i, j), less the same from (N - j, N - i). It is Hermitian, and
    changes sign when turned about its centre, so the wedge j <= i < N - j holds all of it. Its diagonal is halved.
    The periodogram is the mean over the snapshots, scaled so that white noise shows at its variance.
    """
    size, step, number = len(covariance), width(covariance), covariance.dtype.type
    work = aligned_rows(2, size, covariance)
    weights, lags = 0, 1  # its rows; the longest lag is first, so that they run the same way as a row
    for i in range(size):
        work[weights, i] = taper[i]
    factor = repeated(number(scale))
    for i in range(size - 1, -1, -1):
        last, turned, weight = min(i, size - 1 - i), size - 1 - i, repeated(number(taper[i]))
        whole = last // step * step
        for j in range(0, whole, step):
            pairs = load(covariance, i, j) + load_upwards(covariance, size - 1 - j, turned)
            store(folded, i, j, pairs * factor + load(folded, i + 1, j + 1))
            store(work, lags, turned + j, load(work, lags, turned + j) + pairs * load(work, weights, j) * weight)
        for j in range(whole, last + 1):
            # The last is on the diagonal, or is counted twice, or both.
            share = 1.0 if j < last else 0.25 if i == turned else 0.5
            pair = (covariance[i, j] + covariance[size - 1 - j, turned]) * share
            folded[i, j] = pair * scale + folded[i + 1, j + 1]
            work[lags, turned + j] += pair * (taper[j] * taper[i])
    power = spectrum(work[lags, size - 1 :: -1].copy(), points).real
    return np.asarray(np.maximum(power * (2 * scale / (taper * taper).sum()), 0))


@kernel
def inverse_column(power: RealArray, points: int, like: Array) -> Array:
    """The first column of the inverse of A diag(power) A^H, by Levinson and Durbin. `like` gives the size and type."""
    size, step = len(like), width(like)
    column = waveform(power.astype(np.complex128), points, like)
    # Rows 0 and 1 take turns to hold the predictor. Zeros on both sides let the loop run over whole vectors.
    start, lags = 2 * step, 2
    work = aligned_rows(3, start + size + 2 * step + 1, like)
    for i in range(size):
        work[lags, size + 1 - i] = column[i] = column[i] * points
    work[0, start] = 1
    error, least_error = column[0].real, _least(power) * points  # the bound is true in exact arithmetic
    # What the forward predictor leaves at the next lag and the one after, and the backward one at the next. Looking
    # two lags ahead, as in Schur's algorithm, lets an order begin before the last one's sum is finished.
    mismatch, beyond, backward = column[1], column[2], column[1]
    for order in range(1, size):
        reflection = mismatch * (-1 / error)
        error = max(error * (1 - (reflection * reflection.conjugate()).real), least_error)
        mismatch, backward = beyond + reflection * backward, backward + reflection.conjugate() * beyond
        new, old, factor = order & 1, ~order & 1, repeated(reflection)
        even = odd = repeated(like.dtype.type(0))
        for i in range(0, order + 1, 2 * step):
            behind, ahead = start + order + 1 - step - i, size - 1 - order + i
            low = load(work, old, start + i) + mirrored(load(work, old, behind)) * factor
            high = load(work, old, start + i + step) + mirrored(load(work, old, behind - step)) * factor
            store(work, new, start + i, low)
            store(work, new, start + i + step, high)
            even, odd = even + low * load(work, lags, ahead), odd + high * load(work, lags, ahead + step)
        beyond = total(even + odd)
    return np.asarray(work[(size - 1) & 1, start : start + size] * (1 / error))


@kernel
def _least(values: RealArray) -> float:
    """Doubles that are not negative have the order of their bits, and a search among integers vectorises."""
    return float(np.int64(values.view(np.int64).min()).view(np.float64))


@kernel
def _apply_folded(folded: Array, u: Array, out: Array) -> None:
    """D u. Each number of the wedge stands at four places in D, so one pass over it makes four products."""
    size, step = len(u), width(u)
    work = aligned_rows(4, size + step + 1, u)
    plain, turned, by_plain, by_turned = 0, 1, 2, 3  # its rows; the last two hold the conjugates of the products
    for i in range(size):
        work[plain, i], work[turned, size - i] = u[i], u[i].conjugate()
    along = np.empty((size + 1, 2), u.dtype)
    for i in range(0, size, 2):  # two rows at a time spare half the loads and stores of the vectors
        p0, p1 = repeated(work[plain, i].conjugate()), repeated(work[plain, i + 1].conjugate())
        t0, t1 = repeated(work[turned, i].conjugate()), repeated(work[turned, i + 1].conjugate())
        upper_p = upper_t = lower_p = lower_t = repeated(u.dtype.type(0))
        for j in range(0, min(i + 2, size - i), step):
            a, b, p, t = load(folded, i, j), load(folded, i + 1, j), load(work, plain, j), load(work, turned, j)
            upper_p, upper_t, lower_p, lower_t = upper_p + a * p, upper_t + a * t, lower_p + b * p, lower_t + b * t
            store(work, by_plain, j, load(work, by_plain, j) + a * p0 + b * p1)
            store(work, by_turned, j, load(work, by_turned, j) + a * t0 + b * t1)
        along[i, 0], along[i, 1] = total(upper_p), total(upper_t)
        along[i + 1, 0], along[i + 1, 1] = total(lower_p), total(lower_t)
    if size % 2 == 0:
        along[size] = 0
    for i in range(size):
        of_plain = along[i, 0] + work[by_plain, i].conjugate()
        out[i] = of_plain - along[size - i, 1].conjugate() - work[by_turned, size - i]


@kernel
def iterate(
    folded: Array, gamma: RealArray, noise: RealArray, points: int, most: int, tolerance: float, calm: float, peaks: int
) -> tuple[int, bool, RealArray]:
    """Update `gamma` in place up to `most` times. Return how often, whether it settled, and the last q / s.

    S must have a trace of 1. `noise` is the noise variance at each grid point: a constant for white noise. Gamma has
    settled when the sum of its changes is under `tolerance` times its own sum, or when no point has been
    multiplied by as much as `calm`. It also stops once any of so many strongest `peaks` has moved, for a caller whose
    noise depends on them.

    With g = 2 D u - (u^H D u / u[0]) e0, q is Re(conj(F v) F u) / u[0] for v = Sigma^-1 g. By the Gohberg-Semencul
    formula, F v follows from the correlation of u with g and the tail of their convolution. FFTs go in batches,
    which cost little more than one.
    """
    size = len(folded) - 1
    short = good_size(2 * size, True)
    factors, terms = np.zeros((2, short), folded.dtype), np.zeros((4, points), folded.dtype)
    power, growth = np.empty(len(gamma)), np.ones(len(gamma))
    g, circular = factors[1, :size], len(gamma) == points
    strongest = strongest_peaks(gamma, peaks, circular)
    for count in range(1, most + 1):
        for m in range(len(gamma)):
            power[m] = gamma[m] + noise[m] / points
        u = inverse_column(power, points, g)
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
        change, whole, growing = _update(gamma, growth, spectrum(terms, points), first, calm)
        if change <= tolerance * whole or not growing:
            return count, True, growth
        if peaks and not np.array_equal(strongest_peaks(gamma, peaks, circular), strongest):
            return count, False, growth
    return most, False, growth


@kernel
def _update(
    gamma: RealArray, growth: RealArray, spectra: ComplexArray, first: float, calm: float
) -> tuple[float, float, int]:
    """Multiply by q / s. Return the sum of the changes, the sum before them, and how many points are not calm."""
    of_u, of_w, of_correlation, of_tail = spectra[0], spectra[1], spectra[2], spectra[3]
    change = whole = 0.0
    growing = 0
    for m in range(len(gamma)):
        x, y, tail = of_u[m].real, of_u[m].imag, of_tail[m]
        q = (x * x + y * y) * of_correlation[m].real - (x * x - y * y) * tail.real - 2 * x * y * tail.imag
        s = (of_w[m].real * x + of_w[m].imag * y) * (first / 2)
        growth[m] = q / s if (q > 0) & (s > 0) else 0.0  # the bounds catch rounding errors only
        updated = min(gamma[m] * growth[m], 1.0)
        change += abs(updated - gamma[m])
        whole += gamma[m]
        growing += growth[m] >= calm
        gamma[m] = updated if updated > 1e-200 else 0.0  # denormal numbers are slow
    return change, whole, growing


@kernel
def strongest_peaks(gamma: RealArray, count: int, circular: bool) -> IntArray:
    """The indices of the `count` highest local maxima, ascending."""
    last = len(gamma) - 1
    heights, places = np.zeros(count), np.zeros(count, np.int64)
    lowest, least = 0, 0.0
    for m in range(len(gamma) if count else 0):
        if gamma[m] > least:
            before = gamma[m - 1] if m or circular else 0.0
            after = gamma[m + 1] if m < last else gamma[0] * circular
            if gamma[m] > before and gamma[m] >= after:
                heights[lowest], places[lowest] = gamma[m], m
                least = gamma[m]
                for k in range(count):
                    if heights[k] < least:
                        lowest, least = k, heights[k]
    return np.sort(places[heights > 0])
