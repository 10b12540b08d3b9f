"""The covariance of the last few windows, slid along at the cost of one stride."""

import numpy as np

from hydrotone.algorithms.arrays import Array, RealArray
from hydrotone.algorithms.jit import kernel
from hydrotone.algorithms.sbl.fit import in_double
from hydrotone.algorithms.sbl.vectors import REALS, aligned_rows, load, load_upwards, mirrored, repeated, store, width

_LONGEST_RUN = 4096  # windows between two fresh sums
_LOUD = 1e4  # a fresh sum follows when something this much louder than the rest has left
_BLOCK_ROWS = 4  # by two vectors: eight sums at once keep the multipliers busy


def lower_covariance(snapshots: Array) -> Array:
    """Y Y^H on and below the diagonal, with some columns to spare. Y is samples by snapshots, and contiguous."""
    (matrix,) = _empty_strips(1, len(snapshots), snapshots)
    _last_rows(snapshots, len(snapshots), matrix)
    return np.asarray(matrix[: len(snapshots)])


def _empty_strips(count: int, hop: int, window: Array) -> Array:
    """Room for `count` results of `_last_rows`, which writes whole blocks."""
    rows, columns = hop + -hop % _BLOCK_ROWS, len(window) + -len(window) % (2 * REALS)
    return np.asarray(aligned_rows(count * rows, columns, window).reshape(count, rows, columns))


class SlidingCovariance:
    """`matrix` is the sum of y y^H over all channels of the last `depth` windows, on and below its diagonal.

    Windows overlap, so each sum is the previous one moved up and left by `hop`; only its last `hop` rows are new.
    The numbers stay where they are, and `matrix` moves on through a longer buffer. `energy` is its trace.
    """

    def __init__(self, first: Array, hop: int, depth: int) -> None:
        first, size = in_double(first), len(first)
        self._first: Array | None = lower_covariance(first)[:, :size]
        self._buffer, self._offset = np.zeros(size * (2 * size + 1), first.dtype), 0
        self.matrix = self._buffer[: size * size].reshape(size, size)
        self.matrix[:] = self._first
        self._strips = _empty_strips(depth + 1, hop, first)  # each window's last rows, and those that have just left
        self._strips[0, :hop, :size] = self.matrix[-hop:]
        self._energies = np.zeros(depth)
        self._energies[0] = self._loudest = self.energy = float(self.matrix.trace().real)
        self._hop, self._pushed = hop, 1

    @property
    def energies(self) -> RealArray:
        """The energy of each window in the sum, in no fixed order."""
        return self._energies[: self._pushed]

    def push(self, window: Array) -> None:
        """Take the next window: samples by channels."""
        window = in_double(window)
        hop, depth, size = self._hop, len(self._energies), len(window)
        new, leaving = self._pushed % (depth + 1), (self._pushed + 1) % (depth + 1)
        _last_rows(window, hop, self._strips[new])
        self.energy = _note_energy(window.reshape(-1).view(float), self._energies, self._pushed % depth)
        self._offset = _slide(self._buffer, self._offset, size, hop, self._strips[new], self._strips[leaving])
        self.matrix = self._buffer[self._offset : self._offset + size * size].reshape(size, size)
        self._loudest = max(self._loudest, self.energy)
        if self._loudest > _LOUD * self.energy or self._pushed % _LONGEST_RUN == 0:
            self._strips[leaving] = 0  # a running sum keeps its rounding errors
            self.matrix[-hop:], self._loudest = self._strips.sum(axis=0)[:hop, :size], self.energy
        if self._pushed < depth:  # sliding dropped the first window, which is not due to leave yet
            self.matrix[:-hop] += self._first[:-hop]  # type: ignore[index]
        else:
            self._first = None
        self._pushed += 1


@kernel
def _note_energy(reals: RealArray, energies: RealArray, slot: int) -> float:
    """Put the window's energy in its slot, and return that of all the windows."""
    energy = 0.0
    for i in range(len(reals)):
        energy += reals[i] * reals[i]
    energies[slot] = energy
    return float(energies.sum())


@kernel
def _last_rows(window: Array, hop: int, strip: Array) -> None:
    """The last `hop` rows of window @ window^H, up to the diagonal. With AVX-512 this beats OpenBLAS."""
    (size, channels), step = window.shape, width(window)
    panel = aligned_rows(channels, 2 * step, window)
    for j in range(0, size, 2 * step):
        for c in range(channels):
            if j + 2 * step <= size:
                store(panel, c, 0, mirrored(load_upwards(window, j + step - 1, c)))
                store(panel, c, step, mirrored(load_upwards(window, j + 2 * step - 1, c)))
            else:
                for k in range(size - j):
                    panel[c, k] = window[j + k, c].conjugate()
        for row in range(max(j - size + hop, 0) // _BLOCK_ROWS * _BLOCK_ROWS, hop, _BLOCK_ROWS):
            i0 = size - hop + row
            i1, i2, i3 = min(i0 + 1, size - 1), min(i0 + 2, size - 1), min(i0 + 3, size - 1)
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = repeated(window.dtype.type(0))
            for c in range(channels):
                a, b = load(panel, c, 0), load(panel, c, step)
                y0, y1 = repeated(window[np.uintp(i0), c]), repeated(window[np.uintp(i1), c])
                y2, y3 = repeated(window[np.uintp(i2), c]), repeated(window[np.uintp(i3), c])
                a0, a1, a2, a3 = a0 + y0 * a, a1 + y1 * a, a2 + y2 * a, a3 + y3 * a
                b0, b1, b2, b3 = b0 + y0 * b, b1 + y1 * b, b2 + y2 * b, b3 + y3 * b
            for down, (left, right) in enumerate(((a0, b0), (a1, b1), (a2, b2), (a3, b3))):
                store(strip, row + down, j, left)
                store(strip, row + down, j + step, right)


@kernel
def _slide(buffer: Array, offset: int, size: int, hop: int, new: Array, leaving: Array) -> int:
    """Move on the matrix that begins at `offset`, and return where it begins now."""
    if offset + hop * (size + 1) + size * size > len(buffer):
        for i in range(size):
            source, target = buffer[offset + i * size :], buffer[i * size :]
            for j in range(i + 1):
                target[j] = source[j]
        offset = 0
    moved = offset + hop * (size + 1)
    for row in range(hop):
        i = size - hop + row
        source, target, come, gone = buffer[offset + i * size :], buffer[moved + i * size :], new[row], leaving[row]
        for j in range(i + 1):
            target[j] = source[j] + (come[j] - gone[j])
    return moved
