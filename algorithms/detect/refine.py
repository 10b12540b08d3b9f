"""Off-grid frequencies and powers of a few lines, by maximum likelihood in coloured noise.

Frequencies are in radians a sample. The data enter through their covariance S (read on and below its diagonal), the
noise through u, the first column of the inverse of its Toeplitz covariance C.
"""

from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

_MOST_STEPS = 6
_CLOSEST_CELLS = 0.05
_PAIR_CELLS = 0.7
_REACH_CELLS = 0.25  # from where gamma put it
_SETTLED = 0.02  # the misfit that a further step would remove, in units of the noise


class Refined(NamedTuple):
    radians: Array
    power: Array  # of each line's complex amplitude, noise included
    noise: Array  # what noise alone adds to that power
    spread: Array  # the power, over the noise's, in the direction that a second line close by would take
    weights: Array  # lines by samples: a window's amplitudes are conj(weights) @ window


@kernel
def _whiten(u: Array, radians: float, tone: Array, whitened: Array, slope: Array) -> None:
    """Fill in a[n] = exp(j radians n), C^-1 a and its derivative by frequency, in O(N).

    C^-1 differs from itself moved down the diagonal by two outer products, which gives a first-order recurrence.
    """
    size, turn = len(u), np.exp(1j * radians)
    phasor, on_u, on_u_slope = 1 + 0j, 0j, 0j
    for n in range(size):
        tone[n] = phasor
        on_u += u[n].conjugate() * phasor
        on_u_slope += 1j * n * u[n].conjugate() * phasor
        phasor *= turn
    on_u, on_u_slope = on_u / u[0].real, on_u_slope / u[0].real
    on_v, on_v_slope = phasor * on_u.conjugate(), phasor * (on_u_slope.conjugate() + 1j * size * on_u.conjugate())
    value, change = 0j, 0j
    for n in range(size):
        v = u[-n].conjugate() if n else 0j
        change = turn * (change + 1j * value) + u[n] * on_u_slope - v * on_v_slope
        value = turn * value + u[n] * on_u - v * on_v
        whitened[n], slope[n] = value, change


@kernel
def _apply(covariance: Array, vector: Array, out: Array) -> None:
    for i in range(len(vector)):
        row, own = covariance[i], vector[i]
        total = row[i] * own
        for j in range(i):
            total += row[j] * vector[j]
            out[j] += row[j].conjugate() * own
        out[i] = total


@kernel
def _inner(left: Array, right: Array) -> Array:
    """The inner products of two sets of rows."""
    return np.asarray(np.conj(left) @ right.T)


@kernel
def _invert(matrix: Array) -> Array:
    """The inverse of a small positive definite matrix, by Gauss and Jordan: LAPACK's call costs more than the work."""
    out = matrix.copy()
    for k in range(len(out)):
        pivot = 1 / (out[k, k].real * (1 + 1e-12))
        out[k, k] = 1
        for j in range(len(out)):
            out[k, j] *= pivot
        for i in range(len(out)):
            if i != k:
                factor, out[i, k] = out[i, k], 0
                for j in range(len(out)):
                    out[i, j] -= factor * out[k, j]
    return out


@kernel
def refine(covariance: Array, scale: float, u: Array, start: Array, spread_above: float) -> Refined:
    """Gauss-Newton steps from the ascending frequencies `start`, for S = scale * covariance.

    `spread` is measured only for lines whose power is `spread_above` times their noise, and is 1 for the rest.
    """
    size, count = len(u), len(start)
    cell = 2 * np.pi / size
    radians = start.copy()
    tones, tone_slopes = np.empty((count, size), np.complex128), np.empty((count, size), np.complex128)
    whitened, slopes, images = np.empty_like(tones), np.empty_like(tones), np.empty_like(tones)
    moved = np.ones(count, np.bool_)
    for step in range(_MOST_STEPS):
        for k in range(count):
            if moved[k]:
                _whiten(u, radians[k], tones[k], whitened[k], slopes[k])
                _apply(covariance, whitened[k], images[k])
                for n in range(size):
                    tone_slopes[k, n] = 1j * n * tones[k, n]
        inverse = _invert(_inner(tones, whitened))
        weights, weighted_images = inverse.T.copy() @ whitened, inverse.T.copy() @ images
        powers = _inner(weights, weighted_images) * scale
        residual_slopes = slopes - _inner(tones, slopes).T.copy() @ weights  # what no line can explain of each slope
        curvature = _inner(tone_slopes, residual_slopes)
        gradient = _inner(residual_slopes, weighted_images)
        # Only the lines of a pair step together. Coupling all of them diverges where many crowd round a loud one.
        hessian = np.zeros((count, count), np.complex128)
        for k in range(count):
            for other in range(count):
                if abs(start[k] - start[other]) < _PAIR_CELLS * cell:
                    hessian[k, other] = (curvature[k, other] * powers[other, k]).real
        steps = _invert(hessian)
        wanted = radians.copy()
        for k in range(count):
            for other in range(count):
                wanted[k] += steps[k, other].real * gradient[other, other].real * scale
            wanted[k] = min(max(wanted[k], start[k] - _REACH_CELLS * cell), start[k] + _REACH_CELLS * cell)
            if k:
                wanted[k] = max(wanted[k], wanted[k - 1] + _CLOSEST_CELLS * cell)
        unsettled = np.zeros(count, np.bool_)
        for k in range(count):
            for other in range(count):
                misfit = (wanted[other] - radians[other]) ** 2 * hessian[other, other].real
                unsettled[k] |= hessian[k, other] != 0 and misfit > _SETTLED
        if step == _MOST_STEPS - 1 or not unsettled.any():
            break
        for k in range(count):
            moved[k] = unsettled[k]
            radians[k] = wanted[k] if moved[k] else radians[k]
    power, noise, spread = np.empty(count), np.empty(count), np.ones(count)
    for k in range(count):
        power[k], noise[k] = powers[k, k].real, inverse[k, k].real
        if power[k] > spread_above * noise[k]:
            _apply(covariance, residual_slopes[k], images[k])
            spread[k] = scale * _inner(residual_slopes[k : k + 1], images[k : k + 1])[0, 0].real / curvature[k, k].real
    return Refined(wanted, power, noise, spread, weights)
