"""The covariance of the last few windows, slid along at the cost of one stride."""

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.jit import kernel

_LONGEST_RUN = 4096  # windows between two fresh sums
_LOUD = 1e4  # a fresh sum follows when something this much louder than the rest has left


class SlidingCovariance:
    """`matrix` is the sum of y y^H over all channels of the last `depth` windows, on and below its diagonal.

    Windows overlap, so each sum is the previous one moved up and left by `hop`; only its last `hop` rows are new.
    """

    def __init__(self, first: Array, hop: int, depth: int) -> None:
        self.matrix = first @ first.conj().T
        self._first = self.matrix.copy()
        self._strips = np.zeros((depth, hop, len(first)), first.dtype)
        self._strips[0] = self.matrix[-hop:]
        self._running = self._strips[0].copy()
        self._energies = np.zeros(depth)
        self._energies[0] = self._loudest = self.matrix.trace().real
        self._pushed = 1

    @property
    def energies(self) -> Array:
        """The energy of each window in the sum, in no fixed order."""
        return self._energies[: self._pushed]

    def push(self, window: Array) -> None:
        depth, hop, _ = self._strips.shape
        slot = self._pushed % depth
        strip = (window[-hop:].conj() @ window.T).conj()
        _replace(self._running.ravel(), self._strips[slot].ravel(), strip.ravel())
        self._energies[slot] = np.vdot(window, window).real
        total = self._energies.sum()
        self._loudest = max(self._loudest, total)
        if self._loudest > _LOUD * total or self._pushed % _LONGEST_RUN == 0:  # a running sum keeps its rounding errors
            self._running, self._loudest = self._strips.sum(axis=0), total
        _slide(self.matrix, self._running)
        if self._pushed < depth:  # sliding dropped the first window, which is not due to leave yet
            self.matrix[:-hop] += self._first[:-hop]
        self._pushed += 1


@kernel
def _replace(running: Array, old: Array, new: Array) -> None:
    for i in range(len(running)):
        running[i] += new[i] - old[i]
        old[i] = new[i]


@kernel
def _slide(matrix: Array, last_rows: Array) -> None:
    hop = len(last_rows)
    kept = len(matrix) - hop
    for i in range(len(matrix)):
        source, target = matrix[i + hop, hop:] if i < kept else last_rows[i - kept], matrix[i]
        for j in range(i + 1):
            target[j] = source[j]
