"""The noise as short windows need it: a broad floor that follows the sea at once, shaped by the fine model."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.detect.grid import Grid
from hydrotone.algorithms.detect.lofar import LongSpectra
from hydrotone.algorithms.detect.noise import COARSE
from hydrotone.algorithms.detect.spectra import NOISE_SPECTRA
from hydrotone.algorithms.floor import noise_floor
from hydrotone.algorithms.sbl.toeplitz import LEAST_NOISE

_STALE = 2.5  # a fine model that lies further than this over the broad floor still holds a sound that has gone
_FAULT = 1e6  # the sea does not fall by 60 dB in seconds
_RIDGE_TOP = 1.2  # a ridge 3 Hz wide stands this far over its own median
# With the odds of 2 at which evidence starts to grow: 9 dB over the broad floor, which few ridges reach, and 4 dB
# over the ground, which no hump 8 Hz wide does.
_PROMINENT_OVER_BROAD, _PROMINENT_OVER_GROUND = 4.0, 1.3


@dataclass(frozen=True)
class Background:
    """Noise powers in 1 Hz, summed over the channels, at each point of SBL's grid."""

    floor: RealArray  # between the teeth of a comb and the ridges of multipath
    ridges: RealArray  # the highest that the noise has lately been nearby
    new: RealArray  # what a line must beat to be proved
    kept: RealArray  # and to go on: a wide or wandering line is soon part of the ridges, so being prominent will do
    channels: RealArray  # how many independent channels the noise is worth


class BackgroundModel:
    """Give `hear` each long spectrum, the first of them before the first call of `under`."""

    def __init__(self, grid: Grid, cell_hz: float) -> None:
        self._grid, self._cell = grid, cell_hz / grid.step_hz
        self._broads: deque[RealArray] = deque(maxlen=NOISE_SPECTRA + 3)  # they span what the fine model spans
        self._dips: RealArray | None = None

    def hear(self, spectra: LongSpectra) -> None:
        noise, places = spectra.noise, np.arange(self._grid.size)
        coarse = (self._grid.first_hz - spectra.grid.first_hz + self._grid.step_hz * places) / spectra.grid.step_hz
        self._ground, median, ridges, self._channels = (
            np.interp(coarse / COARSE, np.arange(len(each)), each)
            for each in (noise.ground, noise.median, noise.ridges, noise.channels)
        )
        self._ridges, self._dips = _RIDGE_TOP * ridges, None
        self._level = float(np.median(median))
        self._usual_channels = float(np.median(noise.channels))
        self._is_young = spectra.count < NOISE_SPECTRA

    def is_swamped(self, floor: RealArray) -> bool:
        """Whether a fault that has left the short windows, whose `floor` this is, still fills the long ones."""
        return bool(np.mean(self._ground > _FAULT * floor) > 0.5)

    def under(self, density: RealArray, looks: float) -> Background:
        """For a mean Hann spectrum that is worth this many `looks` on one channel."""
        least = LEAST_NOISE * density.max() + 1e-36
        broad = noise_floor(density, self._cell, looks * self._usual_channels, False, least)
        if self._dips is None:
            self._broads.append(broad)
            share = self._ground / np.sort(self._broads, axis=0)[len(self._broads) // 2]
            self._dips = np.minimum(share * (1 + share), 1)  # a share that is low by chance alone makes no dip
        fallen = min(_STALE * float(np.median(broad)) / self._level, 1)
        ridges = fallen * self._ridges
        kept = np.minimum(
            ridges, np.maximum(_PROMINENT_OVER_BROAD * broad, _PROMINENT_OVER_GROUND * fallen * self._ground)
        )
        # A young model cannot yet tell a wide line from a ridge, and a short clip has nothing better to go by.
        return Background(broad * self._dips, ridges, kept if self._is_young else ridges, kept, self._channels)
