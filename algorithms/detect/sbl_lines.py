"""Lines from one sub-band's SBL fit. Gamma proposes them; its grid peaks are too coarse to be measurements."""

import math
from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.arrays import HANN_BANDWIDTH_CELLS, BoolArray, ComplexArray, IntArray, RealArray
from hydrotone.algorithms.detect.gamma import clusters
from hydrotone.algorithms.detect.refine import Refined, refine
from hydrotone.algorithms.jit import kernel
from hydrotone.algorithms.sbl.toeplitz import LEAST_NOISE, inverse_column
from hydrotone.algorithms.sbl.warm import WarmSolver

PURE_WINDOWS = 5  # how many separate windows the test of purity looks back
_PURE = 0.8  # of its power; a part of a wide line has about a third
_CLOSEST_PAIR_CELLS = 0.15  # two halves that end nearer have run into one line
_LEFT_BY_A_PAIR = 0.1  # of the width of the one line; a line that is wide or has just begun leaves more
_LEAKAGE = 1.6  # a line this much stronger than the tapered spectrum allows is a leak from elsewhere
_MOST_LINES_A_CELL = 0.4  # with more, a joint fit has too few samples for each
_IN_GAMMA = 0.8  # of the least power worth measuring: gamma falls a little short of a line's power
_WIDEST_LINE_CELLS = 0.75  # half-power width of the line whose skirt is allowed for
_CORE_CELLS, _SKIRT_CELLS = 1.5, 5.0
_OVER_SKIRT = 4.0  # what an impure line must have, over the skirts of louder ones


@dataclass(slots=True)
class SblLine:
    """Powers are those of the complex amplitude, summed over the channels."""

    radians: float  # a sample
    power: float
    noise: float  # what noise adds to that power in a window
    spread: float  # the power that one sine leaves beside itself
    amplitudes: ComplexArray  # windows by channels, the newest last
    is_pure: bool  # one sine through all those windows
    whole: "SblLine | None" = None  # for one of a pair: the two measured as one line


class SblLines:
    """`gamma`, `noise` and `excess`, the least (power / noise - 1) worth measuring, lie on the solver's grid.

    `windows` are the newest that do not overlap: windows by samples by channels.
    """

    def __init__(
        self, solver: WarmSolver, gamma: RealArray, noise: RealArray, excess: RealArray, windows: ComplexArray
    ) -> None:
        self._solver, self._gamma, self._excess, self._windows = solver, gamma, excess, windows
        self._noise = np.maximum(noise, LEAST_NOISE * solver.energy)
        self._points, (self._size, self._channels) = len(gamma), windows.shape[1:]
        self._cell = 2 * np.pi / self._size

    def find(self) -> list[SblLine]:
        points, size, covariance = self._points, self._size, self._solver.covariance.matrix
        found = clusters(
            self._gamma, self._noise * self._excess * (_IN_GAMMA / size), points / size, int(_MOST_LINES_A_CELL * size)
        )
        if not len(found):
            return []
        radians = found * (2 * np.pi / points)
        self._u = inverse_column(self._noise * (self._channels / points), points, covariance[0])
        excess = self._excess[np.rint(found[:, 0]).astype(int) % points]
        single = self._refine(radians[:, 0].copy(), 1 + 5 * excess.min())
        lines = self._lines(single, np.zeros(len(found), bool))
        wide = (single.spread > 1 + excess) & [line is not None for line in lines]
        if wide.any():
            self._try_pairs(lines, single, radians[:, 1:], wide, excess)
        return [line for line in lines if line is not None]

    def _refine(self, start: RealArray, spread_above: float) -> Refined:
        covariance = self._solver.covariance
        reach = 2 * np.pi / min(4 * self._size, self._points)  # how far off gamma may be: about one grid step
        return refine(covariance.matrix, 1 / len(covariance.energies), self._u, start, reach, spread_above)

    def _try_pairs(
        self, lines: list[SblLine | None], single: Refined, halves: RealArray, wide: BoolArray, excess: RealArray
    ) -> None:
        """Replace a line by two wherever two explain its width, and each is a line in its own right."""
        split, crumbs = self._to_split(lines, single, wide)
        parents = np.repeat(np.arange(len(lines)), np.where(split, 2, np.where(crumbs, 0, 1)))
        lower = np.flatnonzero(parents[1:] == parents[:-1])  # the first of each pair
        start = single.radians[parents]
        start[lower], start[lower + 1] = halves[split].T
        double = self._refine(start, 1 + excess.min())
        apart = np.diff(double.radians)[lower] > _CLOSEST_PAIR_CELLS * self._cell
        left = np.maximum(double.spread[lower], double.spread[lower + 1]) - 1
        lower = lower[apart & (left < excess[split] + _LEFT_BY_A_PAIR * single.spread[split])]
        parts = self._lines(double, split[parents]) if len(lower) else []
        for k in lower:
            first, second = parts[k : k + 2]
            if first and second:
                first.whole = second.whole = lines[parents[k]]
                lines[parents[k]] = first
                lines.append(second)

    def _to_split(self, lines: list[SblLine | None], single: Refined, wide: BoolArray) -> tuple[BoolArray, BoolArray]:
        """Which to try as pairs, and which to drop meanwhile.

        A loud pair makes the lines around it look wide too, and leaves crumbs of gamma at its sides.
        """
        cells_apart = abs(single.radians - single.radians[:, None]) / self._cell
        np.fill_diagonal(cells_apart, np.inf)
        from_others = (wide * single.spread / np.maximum(cells_apart, 1) ** 2).max(axis=1)
        split = wide & (single.spread > from_others / 2)
        return split, (cells_apart[:, split] < _CORE_CELLS).any(axis=1) & [line is None for line in lines]

    def _lines(self, refined: Refined, paired: BoolArray) -> list[SblLine | None]:
        amplitudes = refined.weights.conj().astype(np.complex64) @ self._windows
        is_integrated = self._solver.span >= 2 * self._size
        kept, pure = _judge(refined, amplitudes, paired, self._excess, self._solver.periodogram, is_integrated)
        lines: list[SblLine | None] = [None] * len(paired)
        for k in kept.tolist():
            noise = refined.noise.item(k)
            power, spread = refined.power.item(k) - noise, (refined.spread.item(k) - 1) * noise
            lines[k] = SblLine(refined.radians.item(k), power, noise, spread, amplitudes[:, k], pure.item(k))
        return lines


def width_cells(line: SblLine, looks: float) -> float:
    """The half-power width of a line whose phase walks at random, and leaves a tenth of its variance as spread."""
    return 10 / (2 * math.pi) * line.spread / line.power if line.spread > 3 * line.noise / math.sqrt(looks) else 0.0


@kernel
def _judge(
    lines: Refined, amplitudes: ComplexArray, paired: BoolArray, excess: RealArray, mean: RealArray, is_integrated: bool
) -> tuple[IntArray, BoolArray]:
    """Those that are lines in their own right, and whether each is pure. `mean` is the solver's periodogram."""
    (windows, count, channels), size = amplitudes.shape, lines.weights.shape[1]
    power = lines.power - lines.noise
    skirts = _skirts(lines.radians * (size / (2 * np.pi)), power)
    pure = (_purity(amplitudes, lines.radians * size, lines.noise) > _PURE) & (windows >= PURE_WINDOWS - 1)
    kept = np.zeros(count, np.bool_)
    for k in range(count):
        nearest = round(lines.radians[k] * len(mean) / (2 * np.pi)) % len(mean)
        whole = power[k] + (0 if paired[k] else lines.spread[k] - 1) * lines.noise[k]
        no_leak = whole < _LEAKAGE * mean[nearest] * channels * HANN_BANDWIDTH_CELLS / size
        # Without integration a pair may move too fast to be pure, and only its lasting can prove it.
        is_distinct = pure[k] or (not is_integrated if paired[k] else power[k] > _OVER_SKIRT * skirts[k])
        kept[k] = power[k] > lines.noise[k] * excess[nearest] and no_leak and is_distinct
    return np.flatnonzero(kept), pure


@kernel
def _skirts(cells: RealArray, power: RealArray) -> RealArray:
    """The power that stronger lines nearby could leave in each line's cell, if they were wide or moving."""
    out = np.zeros(len(cells))
    for k in range(len(cells)):
        for other in range(len(cells)):
            distance = abs(cells[k] - cells[other])
            if power[other] > power[k] and distance < _SKIRT_CELLS:
                tail = _WIDEST_LINE_CELLS / (2 * np.pi * distance**2)  # of a Lorentzian
                out[k] += power[other] * (1 if distance < _CORE_CELLS else tail)
    return out


@kernel
def _purity(amplitudes: ComplexArray, turns: RealArray, noise: RealArray) -> RealArray:
    """The share of each line's power that is one sine through all the windows (windows by lines by channels).

    `turns` is the phase that it should advance in a window.
    """
    windows, lines, channels = amplitudes.shape
    purity = np.zeros(lines)
    for k in range(lines):
        lags = np.zeros(windows, np.complex128)
        for t in range(windows):
            for lag in range(t + 1):
                for c in range(channels):
                    lags[lag] += amplitudes[t, k, c] * amplitudes[t - lag, k, c].conjugate()
        total, coherent = lags[0].real, 0.0
        for slip in (-1.2, 0.0, 1.2):  # the frequency is not known to the resolution of the whole span
            tuned = total
            for lag in range(1, windows):
                tuned += 2 * (lags[lag] * np.exp(-1j * lag * (turns[k] + slip / windows))).real
            coherent = max(coherent, tuned / windows)
        purity[k] = (coherent - noise[k]) / max(total - windows * noise[k], noise[k])
    return purity
