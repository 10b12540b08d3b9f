"""The SBL paper's equations, written plainly with dense matrices."""

import numpy as np


def dictionary(size, points):
    return np.exp(2j * np.pi * np.outer(np.arange(size), np.arange(points)) / points)


def whole_circle(half, points):
    """A spectrum of real data, with its negative frequencies."""
    index = np.arange(points)
    return half if len(half) == points else half[np.minimum(index, points - index)]


def model_covariance(a, gamma, noise):
    """`noise` is one variance, or a variance at each grid point."""
    return (a * (gamma + noise / a.shape[1])) @ a.conj().T


def update(a, y, gamma, noise):
    """Eq. 21."""
    whitened = np.linalg.solve(model_covariance(a, gamma, noise), a)
    return gamma * np.mean(np.abs(y.conj().T @ whitened) ** 2, axis=0) / np.sum(a.conj() * whitened, axis=0).real


def noise_variance(a, y, gamma, sources):
    """Eq. 22. A real line takes two columns."""
    points = len(gamma)
    peaks = np.flatnonzero((gamma > np.roll(gamma, 1)) & (gamma >= np.roll(gamma, -1)))
    if np.isrealobj(y):
        peaks = peaks[peaks <= points // 2]
    peaks = peaks[np.argsort(-gamma[peaks])[:sources]]
    active = a[:, np.union1d(peaks, -peaks % points) if np.isrealobj(y) else peaks]
    left = y - active @ np.linalg.pinv(active) @ y
    return np.sum(np.abs(left) ** 2) / (y.shape[1] * (len(y) - active.shape[1]))


def solve(y, points, sources, iterations):
    a = dictionary(len(y), points)
    gamma = np.mean(np.abs(a.conj().T @ y) ** 2, axis=1) / len(y) ** 2
    noise = noise_variance(a, y, gamma, sources)
    for _ in range(iterations):
        gamma = update(a, y, gamma, noise)
        noise = noise_variance(a, y, gamma, sources)
    mean = gamma[:, None] * (a.conj().T @ np.linalg.solve(model_covariance(a, gamma, noise), y))
    return gamma, noise, mean
