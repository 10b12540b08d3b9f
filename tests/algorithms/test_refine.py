import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.optimize import minimize

from hydrotone.algorithms.detect.refine import refine


@pytest.mark.parametrize("size", [48, 49])
def test_lines_are_those_of_the_dense_likelihood_in_coloured_noise(size):
    rng = np.random.default_rng(size)
    noise = toeplitz((0.7 * np.exp(0.5j)) ** np.arange(size))
    truth = np.array([0.8, 0.85, 2.0])

    def tones(radians):
        return np.exp(1j * np.outer(np.arange(size), radians))

    def gaussian(*shape):
        return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)) / np.sqrt(2)

    y = tones(truth) @ (10 * gaussian(3, 30)) + np.linalg.cholesky(noise) @ gaussian(size, 30)
    precision = np.linalg.inv(noise)

    def fit(radians):
        a = tones(radians)
        variances = np.linalg.inv(a.conj().T @ precision @ a)
        amplitudes = variances @ a.conj().T @ precision @ y
        left = y - a @ amplitudes
        return np.sum(left.conj() * (precision @ left)).real, amplitudes, variances.diagonal().real

    best = minimize(lambda radians: fit(radians)[0], truth, method="Nelder-Mead", options={"xatol": 1e-8}).x
    _, amplitudes, variances = fit(best)
    found = refine(
        np.tril(y @ y.conj().T), 1 / 30, precision[:, 0].copy(), np.add(truth, [-0.01, 0.01, 0.02]), 0.03, 1.0
    )
    np.testing.assert_allclose(found.radians, best, atol=1e-4)
    np.testing.assert_allclose(found.power, np.mean(np.abs(amplitudes) ** 2, axis=1), rtol=0.02)
    np.testing.assert_allclose(found.noise, variances, rtol=0.05)
    np.testing.assert_allclose(found.spread, 1, atol=0.6)
