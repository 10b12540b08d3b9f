"""The last few long spectra, and the noise under them."""

import numpy as np

from hydrotone.algorithms.arrays import HANN_BANDWIDTH_CELLS, IntArray, RealArray
from hydrotone.algorithms.detect.noise import COARSE, Noise
from hydrotone.algorithms.detect.profiles import Ring
from hydrotone.algorithms.jit import kernel

LOOKS_A_SPECTRUM = 0.24  # what each is worth as an independent look, when eight start within one Hann window
NOISE_SPECTRA = 9  # two windows: more would lag behind a moving ridge
_ONE_CHANNEL = np.ones(1, np.float32)


def looks_in(spectra: int) -> float:
    return 1 + LOOKS_A_SPECTRUM * (spectra - 1)


class Spectra:
    """Powers in 1 Hz from Hann windows of `window_s`, one every `step_s`. Point i is at `first_hz + i * step_hz`.

    A ring may take only one spectrum in `every`. Counts and slopes are then still those of all the spectra.
    """

    def __init__(
        self, points: int, kept: int, first_hz: float, step_hz: float, window_s: float, step_s: float, every: int = 1
    ) -> None:
        self.points, self.kept, self.first_hz, self.step_hz, self.every = points, kept, first_hz, step_hz, every
        self.window_s, self.step_s = window_s, step_s
        self.whole_cell = self.cell
        self.powers = np.zeros((-(-kept // every), points), np.float32)  # a ring, whose newest row is `newest`
        self.medians = np.zeros((len(self.powers), -(-points // COARSE)), np.float32)
        self.newest = self.count = 0
        self.noise: Noise

    @property
    def cell(self) -> float:
        """The points in 1 / window."""
        return 1 / (self.window_s * self.step_hz)

    @property
    def bandwidth_hz(self) -> float:
        return HANN_BANDWIDTH_CELLS / self.window_s

    @property
    def ring(self) -> Ring:
        return Ring(self.powers, self.medians, COARSE, self.newest, self.count, self.cell, self.every)

    def like(self, points: int, kept: int, first_hz: float = 0.0, every: int = 1) -> "Spectra":
        """An empty ring for spectra of the same windows."""
        return Spectra(points, kept, first_hz, self.step_hz, self.window_s, self.step_s, every)

    def keep(self, power: RealArray, channels: RealArray = _ONE_CHANNEL) -> None:
        """Add a spectrum whose noise is worth this many independent channels, as `Noise` takes them."""
        self.newest = (self.newest + 1) % len(self.powers)
        self.count = min(self.count + self.every, self.kept) if self.count else 1
        self.powers[self.newest] = power
        spectra = min(self.count, NOISE_SPECTRA)
        self.noise = Noise(self.powers[self.newest], self.mean(spectra), looks_in(spectra), self.cell, channels)
        self.medians[self.newest] = self.noise.median

    def move_origin(self, points: int) -> None:
        """Let the spectra begin this many points higher, a multiple of `COARSE`. What comes into view is the noise."""
        self.first_hz += points * self.step_hz
        coarse = np.arange(self.medians.shape[1]) + points // COARSE
        self.medians = self.medians.take(coarse, axis=1, mode="clip")
        powers, places = self.powers, np.arange(self.points) + points
        is_known = (places >= 0) & (places < self.points)
        self.powers = np.where(is_known, powers.take(places, axis=1, mode="clip"), self.medians.repeat(COARSE, axis=1))

    def ratio(self) -> RealArray:
        """The newest spectrum over its noise."""
        return np.asarray(self.powers[self.newest] / self.at_points(self.noise.median))

    def at_points(self, coarse: RealArray) -> RealArray:
        """One of the noise's arrays, at every point."""
        return _between(coarse.astype(np.float32, copy=False))[: self.points]

    def median_at(self, place: int) -> float:
        return float(self.noise.median.take(place // COARSE, mode="clip"))

    def channels_at(self, place: int) -> float:
        return float(self.noise.channels.take(place // COARSE, mode="clip"))

    def span_s(self, spectra: int) -> float:
        return self.window_s + (spectra - 1) * self.step_s

    def rows(self, spectra: int) -> IntArray:
        """Those of the ring that hold the last few spectra, the oldest first."""
        oldest = self.newest - (min(spectra, self.count) - 1) // self.every
        return np.arange(oldest, self.newest + 1) % len(self.powers)

    def mean(self, spectra: int) -> RealArray:
        return _mean(self.powers, self.rows(spectra))


@kernel
def _mean(powers: RealArray, rows: IntArray) -> RealArray:
    total, share = np.zeros(powers.shape[1], np.float32), np.float32(1 / len(rows))
    for row in rows:
        power = powers[row]
        for i in range(len(total)):
            total[i] += share * power[i]
    return total


@kernel
def _between(coarse: RealArray) -> RealArray:
    fine = np.empty(len(coarse) * COARSE, np.float32)
    for i in range(len(coarse)):
        rise = (coarse[min(i + 1, len(coarse) - 1)] - coarse[i]) / np.float32(COARSE)
        for part in range(COARSE):
            fine[i * COARSE + part] = coarse[i] + rise * np.float32(part)
    return fine
