"""Array types, the one shape that audio has, and small things that all spectra need."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]  # only where any type of number will do
RealArray = NDArray[np.floating[Any]]
ComplexArray = NDArray[np.complexfloating[Any, Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]

HANN_BANDWIDTH_CELLS = 1.5  # of noise, in cells of 1 / window


def as_channels(audio: ArrayLike) -> Array:
    """View `audio` as samples by channels; one-dimensional input is one channel."""
    samples = np.asarray(audio)
    if samples.ndim not in (1, 2) or not np.issubdtype(samples.dtype, np.number):
        raise ValueError(f"audio must be numbers, samples by channels; got {samples.dtype} of shape {samples.shape}")
    return samples[:, None] if samples.ndim == 1 else samples


def decibels(power: ArrayLike) -> RealArray:
    """10 log10 of a power. Silence gives -300 dB, so that results stay finite."""
    return np.asarray(10 * np.log10(np.maximum(power, 1e-30)))


def hann(size: int) -> RealArray:
    """A symmetric Hann taper with no zeros at its ends."""
    return np.asarray(np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2)
