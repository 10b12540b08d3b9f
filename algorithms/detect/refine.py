"""Off-grid frequencies and powers of a few lines, by maximum likelihood in coloured noise.

Frequencies are in radians a sample. The data enter through their covariance S (read on and below its diagonal), the
noise through u, the first column of the inverse of its Toeplitz covariance C.

Phases count from the middle of the window. Every vector here then equals its own conjugate reversed, their inner
products are real, and the algebra can run on plain floats.
"""

from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

_MOST_STEPS = 6
_CLOSEST_CELLS = 0.05
_PAIR_CELLS = 0.7
_SETTLED, _SETTLED_ALONE = 0.02, 0.3  # the misfit that a further step would remove, in units of the noise


class Refined(NamedTuple):
    radians: Array
    power: Array  # of each line's complex amplitude, noise included
    noise: Array  # what noise alone adds to that power
    spread: Array  # the power, over the noise's, in the direction that a second line close by would take
    weights: Array  # lines by samples: a window's amplitudes are conj(weights) @ window


@kernel
def _whiten(u: Array, radians: float, tone: Array, tone_slope: Array, whitened: Array, slope: Array) -> None:
    """Fill in a line's samples a and C^-1 a, each with its derivative by frequency, in O(N).

    C^-1 differs from itself moved down the diagonal by two outer products, which gives a first-order recurrence.
    """
    size, turn = len(u), np.exp(1j * radians)
    middle = (size - 1) / 2
    phasor, on_u, on_u_slope = np.exp(-1j * radians * middle), 0j, 0j
    for n in range(size):
        tone[n], tone_slope[n] = phasor, complex(-phasor.imag * (n - middle), phasor.real * (n - middle))
        on_u += u[n].conjugate() * phasor
        on_u_slope += u[n].conjugate() * tone_slope[n]
        phasor *= turn
    on_u, on_u_slope = on_u * (1 / u[0].real), on_u_slope * (1 / u[0].real)
    on_v, on_v_slope = turn * on_u.conjugate(), turn * (on_u_slope.conjugate() + 1j * on_u.conjugate())
    value, change = 0j, 0j
    for n in range((size + 1) // 2):
        v = u[-n].conjugate() if n else 0j
        change = turn * change + (turn * 1j * value + u[n] * on_u_slope - v * on_v_slope)
        value = turn * value + (u[n] * on_u - v * on_v)
        whitened[n], whitened[-1 - n], slope[n], slope[-1 - n] = value, value.conjugate(), change, change.conjugate()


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
def _inner(left: Array, right: Array) -> float:
    """The real part of left^H right, from vectors viewed as floats."""
    total = 0.0
    for n in range(len(left)):
        total += left[n] * right[n]
    return total


@kernel
def _add(total: Array, factor: float, vector: Array) -> None:
    for n in range(len(total)):
        total[n] += factor * vector[n]


@kernel
def _invert(matrix: Array) -> Array:
    """The inverse of a small positive definite matrix, by Gauss and Jordan: LAPACK's call costs more than the work."""
    out = matrix.copy()
    for k in range(len(out)):
        pivot = 1 / (out[k, k] * (1 + 1e-12))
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
def _separate(tones: Array, whitened: Array, images: Array, slopes: Array) -> tuple[Array, Array, Array, Array]:
    """The weights that hear one line each, S times them, their noise, and what no line can explain of each slope."""
    count = len(tones)
    gram = np.empty((count, count))
    for k in range(count):
        for other in range(k + 1):
            gram[k, other] = gram[other, k] = _inner(tones[k], whitened[other])
    inverse = _invert(gram)
    weights, weighted_images, residual_slopes = np.zeros_like(tones), np.zeros_like(tones), slopes.copy()
    for k in range(count):
        for other in range(count):
            _add(weights[k], inverse[k, other], whitened[other])
            _add(weighted_images[k], inverse[k, other], images[other])
        for other in range(count):
            _add(residual_slopes[other], -_inner(tones[k], slopes[other]), weights[k])
    return weights, weighted_images, inverse, residual_slopes


@kernel
def refine(covariance: Array, scale: float, u: Array, start: Array, reach: float, spread_above: float) -> Refined:
    """Gauss-Newton steps from the ascending frequencies `start`, to within `reach` of them, for S = scale * covariance.

    `spread` is measured only for lines whose power is `spread_above` times their noise, and is 1 for the rest.
    """
    count, cell = len(start), 2 * np.pi / len(u)
    radians, wanted = start.copy(), start.copy()
    vectors = np.empty((5, count, 2 * len(u)))
    tones, tone_slopes, whitened, slopes, images = vectors[0], vectors[1], vectors[2], vectors[3], vectors[4]
    as_complex = vectors.view(np.complex128)
    power, noise, misfit = np.empty(count), np.empty(count), np.empty(count)
    unsettled = np.ones(count, np.bool_)
    for _ in range(_MOST_STEPS):
        for k in range(count):
            if unsettled[k]:
                radians[k] = wanted[k]
                _whiten(u, radians[k], as_complex[0, k], as_complex[1, k], as_complex[2, k], as_complex[3, k])
                _apply(covariance, as_complex[2, k], as_complex[4, k])
        weights, weighted_images, inverse, residual_slopes = _separate(tones, whitened, images, slopes)
        # Only the lines of a pair step together. Coupling all of them diverges where many crowd round a loud one.
        hessian, gradient = np.zeros((count, count)), np.empty(count)
        for k in range(count):
            power[k], noise[k] = scale * _inner(weights[k], weighted_images[k]), inverse[k, k]
            gradient[k] = scale * _inner(residual_slopes[k], weighted_images[k])
            for other in range(count):
                if abs(start[k] - start[other]) < _PAIR_CELLS * cell:
                    curvature = _inner(tone_slopes[k], residual_slopes[other])
                    hessian[k, other] = curvature * scale * _inner(weights[k], weighted_images[other])
        steps = _invert(hessian)
        for k in range(count):
            step = radians[k] + _inner(steps[k], gradient) - start[k]
            wanted[k] = start[k] + min(max(step, -reach), reach)
            if k:
                wanted[k] = max(wanted[k], wanted[k - 1] + _CLOSEST_CELLS * cell)
            misfit[k] = (wanted[k] - radians[k]) ** 2 * hessian[k, k]
        for k in range(count):
            unsettled[k] = misfit[k] > _SETTLED_ALONE
            for other in range(count):
                unsettled[k] |= other != k and hessian[k, other] != 0 and max(misfit[k], misfit[other]) > _SETTLED
        if not unsettled.any():
            break
    # The last step is too small to be worth another pass, but the power that it would win back is known.
    spread = np.ones(count)
    for k in range(count):
        if power[k] > spread_above * noise[k]:
            _apply(covariance, residual_slopes.view(np.complex128)[k], as_complex[4, k])
            curvature = _inner(tone_slopes[k], residual_slopes[k])
            spread[k] = scale * _inner(residual_slopes[k], images[k]) / curvature - misfit[k]
        power[k] += min(misfit[k], _SETTLED_ALONE) * noise[k]
    return Refined(wanted, power, noise, spread, weights.view(np.complex128))
