"""SBL on a stream: warm-started, in coloured noise."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from hydrotone.algorithms.arrays import Array, as_channels
from hydrotone.algorithms.floor import noise_floor
from hydrotone.algorithms.history import History
from hydrotone.algorithms.sbl.fit import Fit, grid_points, in_double, to_samples
from hydrotone.algorithms.sbl.toeplitz import LEAST_NOISE
from hydrotone.algorithms.sbl.warm import WarmSolver

MAX_RING_BYTES = 2**31


@dataclass(frozen=True)
class WindowFit(Fit):
    """The fit after one window. `amplitudes()` are those of that window; all else covers `start_s` to `end_s`."""

    noise_variance: Array
    periodogram: Array = field(repr=False)  # Hann-tapered mean, in the unit of `noise_variance`
    start_s: float
    end_s: float


class Sliding:
    """Gives a fit for each `window` seconds of audio, `stride` apart. Samples may be real or complex.

    The snapshots are all channels of this window and of those in the `integration` seconds before it. Each fit
    starts from the last, and takes at most `iterations` more. The noise is a smooth floor under the periodogram,
    so no number of sources is needed. Samples that are not finite count as zeros.
    """

    def __init__(
        self,
        rate: float,
        channels: int = 1,
        window: float = 0.5,
        stride: float = 0.05,
        integration: float = 2.0,
        spacing: float | None = None,
        iterations: int = 3,
    ) -> None:
        self.size, self.hop = to_samples("window", window, rate), to_samples("stride", stride, rate)
        self.points = grid_points(self.size, rate, spacing)
        if self.hop > self.size or channels < 1 or iterations < 1:
            raise ValueError("the stride must not exceed the window, and channels and iterations must be at least 1")
        if not 0 <= (integration * rate + self.hop) * self.size * 16 <= MAX_RING_BYTES:
            longest = MAX_RING_BYTES / (16 * rate * self.size)
            raise ValueError(f"integration must be from 0 to {longest:.0f} s at this rate and window: {integration}")
        self.depth = round(integration * rate / self.hop) + 1
        self._solver: WarmSolver | None = None
        self._rate, self._channels, self._iterations = rate, channels, iterations
        self._history = History(self.size)

    def push(self, block: ArrayLike) -> list[WindowFit]:
        """Take more samples (by channels), and return one fit for each window that they complete."""
        samples = in_double(as_channels(block))
        if samples.shape[1] != self._channels:
            raise ValueError(f"expected samples by {self._channels} channels; got the shape {samples.shape}")
        if self._history.count:
            if samples.dtype.kind == "c" != self._history.last(1).dtype.kind:
                raise ValueError("complex samples cannot follow real ones: make a new Sliding")
            samples = samples.astype(self._history.last(1).dtype, copy=False)
        if not abs(np.vdot(samples, samples)) < 1e200:
            samples = np.where(abs(samples) < 1e100, samples, 0)
        fits = []
        while len(samples):
            beyond = self._history.count - self.size
            wanted = -beyond if beyond < 0 else self.hop - beyond % self.hop
            self._history.append(samples[:wanted])
            if len(samples) >= wanted:
                fits.append(self._fit(self._history.last(self.size)))
            samples = samples[wanted:]
        return fits

    def _fit(self, window: Array) -> WindowFit:
        if self._solver is None:
            self._solver = WarmSolver(window, self.hop, self.depth, self.points)
            self._frequency_hz = np.arange(len(self._solver.periodogram)) * self._rate / self.points
        else:
            self._solver.push(window)
        solver, end = self._solver, self._history.count
        noise = power = solver.periodogram
        if solver.energy:
            looks, least = solver.tapered_looks * self._channels, LEAST_NOISE * solver.energy
            noise = noise_floor(power, self.points / self.size, looks, window.dtype.kind == "c", least)
        gamma, iterations = solver.solve(noise, self._iterations)
        return WindowFit(
            frequency_hz=self._frequency_hz,
            gamma=gamma,
            noise_variance=noise,
            iterations=iterations,
            snapshots=window,
            points=self.points,
            periodogram=power,
            start_s=(end - solver.span) / self._rate,
            end_s=end / self._rate,
        )
