"""The baseline for SBL's speed: Eq. 21 and 22 with dense real matrices, Cholesky factors and BLAS."""

import numpy as np
from scipy import linalg

from hydrotone.algorithms.arrays import RealArray


def solve(y: RealArray, points: int, sources: int, iterations: int) -> RealArray:
    """Gamma from 0 to half the rate, for real snapshots `y` (samples by measurements) and an even grid."""
    size, count = y.shape
    angles = 2 * np.pi / points * np.outer(np.arange(size), np.arange(points // 2 + 1))
    basis = np.asfortranarray(np.hstack([np.cos(angles), np.sin(angles)]))
    sides = np.full(points // 2 + 1, 2.0)  # a frequency stands for itself and its negative
    sides[[0, -1]] = 1

    def by_frequency(columns: RealArray) -> RealArray:
        return np.asarray(np.einsum("ij,ij->j", columns, columns).reshape(2, -1).sum(axis=0))

    gamma = by_frequency(y.T @ basis) / (count * size**2)
    for _ in range(iterations):
        around = np.pad(gamma, 1)
        peaks = np.flatnonzero((gamma > around[:-2]) & (gamma >= around[2:]))
        peaks = peaks[np.argsort(-gamma[peaks])[:sources]]
        active = np.linalg.qr(basis[:, np.r_[peaks, peaks[sides[peaks] > 1] + len(gamma)]]).Q
        noise = ((y**2).sum() - ((active.T @ y) ** 2).sum()) / (count * (size - active.shape[1]))

        model = linalg.blas.dsyrk(1.0, basis * np.tile(np.sqrt(sides * gamma), 2), lower=True)
        model[np.diag_indices(size)] += noise
        factor = linalg.cholesky(model, lower=True, overwrite_a=True, check_finite=False)
        white_basis, white_y = (linalg.blas.dtrsm(1.0, factor, part, lower=True) for part in (basis, y))
        gamma = gamma * by_frequency(white_y.T @ white_basis) / (count * by_frequency(white_basis))
    return np.asarray(gamma)
