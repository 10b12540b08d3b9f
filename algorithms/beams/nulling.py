"""Beams that null the loud modes as far as they safely can.

This is the minimum-variance beam, loaded until it lets through at most twice the white noise of a plain beam. A source
a little off its aim, or heard through imperfect hydrophones, could be nulled only by far larger weights than that.
"""

import numpy as np

from hydrotone.algorithms.arrays import ComplexArray, RealArray
from hydrotone.algorithms.jit import kernel

_MOST_WHITE_NOISE = 2.0  # enough to null a ship outside the half-power width, and a ring's high side lobes
_LEAST_RESPONSE = 1e-3  # of the weights before they are scaled: less is lost in rounding
_MOST_LOADING_NEPERS = 20.0


def null(
    steering: ComplexArray, vectors: ComplexArray, strengths: RealArray, sharp: bool = False
) -> tuple[ComplexArray, RealArray]:
    """The weights w of beams whose output is conj(w) @ x, and the share of each mode that they take out.

    `steering` is (..., beams, channels), `vectors` (..., channels, modes), and `strengths` (..., modes). A plane wave
    along a beam's steering passes unchanged. A mode within its half-power width is its own source and is spared,
    unless the beam is to be `sharp`.
    """
    channels = (steering.real**2 + steering.imag**2).sum(axis=-1, keepdims=True)
    along = steering @ vectors.conj()
    shares = (along.real**2 + along.imag**2) / channels
    each = strengths[..., None, :] * (shares < (2 if sharp else 0.5))
    cuts = _cuts(*(np.ascontiguousarray(part, np.float32).reshape(-1, shares.shape[-1]) for part in (shares, each)))
    cuts = cuts.reshape(shares.shape)
    response = channels * (1 - (cuts * shares).sum(axis=-1, keepdims=True))
    return (steering - (cuts * along) @ vectors.mT) / response, cuts


def noise_through(weights: ComplexArray, vectors: ComplexArray, strengths: RealArray) -> RealArray:
    """The noise in each beam, over that of one channel without the modes."""
    leaks = (abs(weights @ vectors.conj()) ** 2 * strengths[..., None, :]).sum(axis=-1)
    return np.asarray((abs(weights) ** 2).sum(axis=-1) + leaks)


@kernel
def _is_safe(shares: RealArray, strengths: RealArray, loading: float) -> bool:
    response = length = 1.0
    for mode in range(len(shares)):
        cut = strengths[mode] / (strengths[mode] + loading)
        response -= cut * shares[mode]
        length -= cut * (2 - cut) * shares[mode]
    return response > _LEAST_RESPONSE and length <= _MOST_WHITE_NOISE * response**2


@kernel
def _cuts(shares: RealArray, strengths: RealArray) -> RealArray:
    """Beams by modes, at the least loading that is safe, which is found by halving."""
    cuts = np.empty_like(shares)
    for beam in range(len(shares)):
        low, high = 0.0, 0.0 if _is_safe(shares[beam], strengths[beam], 1.0) else _MOST_LOADING_NEPERS
        while high - low > 0.02:
            middle = (low + high) / 2
            if _is_safe(shares[beam], strengths[beam], np.exp(middle)):
                high = middle
            else:
                low = middle
        loading = np.exp(high)
        for mode in range(shares.shape[1]):
            cuts[beam, mode] = strengths[beam, mode] / (strengths[beam, mode] + loading)
    return cuts
