"""The DEMON spectra of one hydrophone or one beam: whether a propeller is heard now, and what a passage's was."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.demon.propeller import SURE, Rates, propeller_rates
from hydrotone.algorithms.demon.spectrum import Modulation

_STEP_S = 11.0  # spectra of 24 s that lie closer together add little
_MOST_BLOCKS = 40
_LAPSE_S = 13.0  # one spectrum without it, and the time that the next takes to come
_FIXED_S, _FIXED_MEMORY_S, _MEMORY_S = 7200.0, 6 * 3600.0, 600.0  # a rhythm that stays so long is background
_STRETCHES = np.exp(np.linspace(-0.08, 0.08, 161))  # changes of speed that are followed
_MOST_PEAKS = 8


class _Block(NamedTuple):
    start_s: float
    end_s: float
    ratio: RealArray  # the power over the floor, in half precision


@dataclass
class _Standing:
    rates: Rates
    last_s: float
    heard_s: float = 0.0


class Rhythm:
    def __init__(self) -> None:
        self.rates = Rates()  # the last that were heard
        self.first_s = self.last_s = -np.inf  # the audio in which they have been heard without a break
        self.times = 0  # the spectra that they were in
        self._blocks: list[_Block] = []
        self._newest: Modulation | None = None
        self._standing: list[_Standing] = []

    def is_heard(self, time_s: float) -> bool:
        return time_s - self.last_s <= _LAPSE_S

    def hear(self, start_s: float, end_s: float, spectrum: Modulation, rates: Rates) -> None:
        self._newest = spectrum
        if len(self._blocks) > 1 and self._blocks[-1].end_s - self._blocks[-2].end_s < _STEP_S:
            self._blocks.pop()
        if self._blocks and self._blocks[-1].start_s >= start_s:
            self._blocks.pop()  # the same audio, and less of it
        self._blocks.append(_Block(start_s, end_s, np.minimum(spectrum.power / spectrum.floor, 6e4).astype(np.float16)))
        if len(self._blocks) > _MOST_BLOCKS:
            self._join_two()
        if rates and not self._is_fixed(end_s, rates):
            if not (self.is_heard(end_s) and start_s < self.last_s and rates.is_like(self.rates)):
                self.first_s, self.times = start_s, 0
            self.rates, self.last_s, self.times = rates, end_s, self.times + 1

    def forget(self, before_s: float) -> None:
        self._blocks = [block for block in self._blocks if block.end_s >= before_s]

    def rates_in(self, start_s: float, end_s: float, peak_s: float, engines_hz: list[float]) -> Rates:
        """From the mean spectrum of a span, as they were nearest to `peak_s`."""
        blocks = [block for block in self._blocks if start_s <= (block.start_s + block.end_s) / 2 <= end_s]
        if not blocks or not self._newest:
            return Rates()
        ratios = np.array([block.ratio for block in blocks], float)
        spans_s = np.array([block[:2] for block in blocks])
        for index in np.argsort(abs(spans_s.mean(axis=1) - peak_s))[: _MOST_BLOCKS // 4]:
            reference = self._spectrum(ratios[index], np.ptp(spans_s[index]))
            if propeller_rates(reference, engines_hz):
                ratios, weights = _aligned(ratios, reference)
                break
        else:
            weights = np.ones(len(blocks))  # too faint to follow, but the mean may show it
        new_s = np.minimum(np.diff(spans_s[:, 1], prepend=-np.inf), np.ptp(spans_s, axis=1))
        weights *= new_s
        seconds = weights.sum() ** 2 / (weights**2 / new_s).sum()
        return propeller_rates(self._spectrum(weights @ ratios / weights.sum(), seconds), engines_hz)

    def _spectrum(self, ratio: RealArray, seconds: float) -> Modulation:
        assert self._newest
        return Modulation.of(ratio * self._newest.floor, self._newest.floor, self._newest.step_hz, seconds)

    def _join_two(self) -> None:
        blocks = self._blocks
        at = min(range(len(blocks) - 2), key=lambda at: blocks[at + 1].end_s - blocks[at].start_s)
        one, other = blocks[at : at + 2]
        blocks[at : at + 2] = [_Block(one.start_s, other.end_s, one.ratio / 2 + other.ratio / 2)]

    def _is_fixed(self, time_s: float, rates: Rates) -> bool:
        """Such as a moored ship's pump, or a fault of the recorder."""
        self._standing = [
            each
            for each in self._standing
            if time_s - each.last_s < (_FIXED_MEMORY_S if each.heard_s > _FIXED_S else _MEMORY_S)
        ]
        known = next((each for each in self._standing if each.rates.is_like(rates, 0.01)), None)
        if not known:
            self._standing.append(known := _Standing(rates, time_s))
        known.heard_s += min(time_s - known.last_s, _LAPSE_S)
        known.last_s = time_s
        return known.heard_s > _FIXED_S


def _aligned(ratios: RealArray, reference: Modulation) -> tuple[RealArray, RealArray]:
    """Each spectrum stretched so that its comb lies on the reference's, and a weight: how much of that comb it has."""
    points, deviations = np.arange(ratios.shape[1]), reference.deviations()
    tops = 1 + np.flatnonzero(deviations[1:-1] > np.maximum(deviations[:-2], deviations[2:]))
    tops = tops[np.argsort(-deviations[tops])[:_MOST_PEAKS]]
    tops = tops[deviations[tops] > 0.7 * SURE]
    shape = np.log(reference.power[tops] / reference.floor[tops])
    aligned, shares = [], []
    for ratio in ratios:
        fits = np.interp(np.outer(_STRETCHES, tops), points, np.log(np.maximum(ratio, 1))) @ shape / (shape @ shape)
        aligned.append(np.interp(points * _STRETCHES[fits.argmax()], points, ratio))
        shares.append(fits.max())
    # Another ship's comb, or noise, fits about half as well at its best stretch.
    return np.array(aligned), np.clip(np.array(shares) - 0.6, 0, 0.4)
