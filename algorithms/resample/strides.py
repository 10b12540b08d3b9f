"""Cut signals into whole strides."""

from collections.abc import Iterator, Sequence

import numpy as np

from hydrotone.algorithms.arrays import Array


class Strides:
    """Lines up signals of one rate that start at the samples `firsts`. Stride k holds samples k hop to (k + 1) hop."""

    def __init__(self, hop: int, firsts: Sequence[int]) -> None:
        self._hop = hop
        self._number = -(-max(firsts) // hop)
        self._early = [self._number * hop - first for first in firsts]  # samples still to drop
        self._held: list[Array] = []

    def push(self, blocks: Sequence[Array]) -> Iterator[tuple[int, Array]]:
        """Yield the number of each stride that is now whole, and its samples, signals first."""
        held = [np.concatenate(pair) for pair in zip(self._held, blocks, strict=True)] if self._held else blocks
        if any(self._early):
            pairs = list(zip(held, self._early, strict=True))
            held, self._early = [part[n:] for part, n in pairs], [max(0, n - len(part)) for part, n in pairs]
        whole = min(map(len, held)) // self._hop * self._hop
        self._held = [part[whole:] for part in held]
        for at in range(0, whole, self._hop):
            self._number += 1
            yield self._number - 1, np.array([part[at : at + self._hop] for part in held])
