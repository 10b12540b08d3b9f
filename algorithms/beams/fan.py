"""The long lane's search, in all the beams of one sector."""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import ComplexArray, IntArray, RealArray
from hydrotone.algorithms.beams.field import Field, plane_waves
from hydrotone.algorithms.beams.modes import SHIFTS
from hydrotone.algorithms.beams.nulling import noise_through, null
from hydrotone.algorithms.beams.plan import FAN_KEPT, MARGIN, SEARCH_EVERY, Sector
from hydrotone.algorithms.detect.evidence import Search
from hydrotone.algorithms.detect.long_line import SPENT_CELLS, Peak, examine
from hydrotone.algorithms.detect.noise import COARSE
from hydrotone.algorithms.jit import kernel

_SHIFTED = 0.6  # of the points that share their steering: more would mis-steer them
_NEAR_BEST = 0.5  # of the best beam's ratio


class Find(NamedTuple):
    """A line that a beam has proved. Powers are those of a beam on the field's spectra."""

    place: int  # on the long grid
    slope: float
    height: float
    slowness: RealArray
    history: RealArray  # the last few spectra in that beam, the oldest first: `MARGIN` points each side of it
    boost: float  # from those whitened powers to the ones that a beam aimed at it will have


class Fan:
    """The beams' spectra lie end to end, so that the noise model and the search take them as one."""

    def __init__(self, field: Field, sector: Sector, steered_points: int, false_lines: float) -> None:
        self._field, self.sector, self._width = field, sector, sector.width
        self.slownesses, self._origin = sector.cover.slownesses, sector.first - MARGIN
        self._places = np.arange(self._origin, self._origin + self._width).reshape(-1, steered_points)
        self._steered_hz = field.hz(self._places.mean(axis=1))
        first_and_step_hz = np.array([self._steered_hz[0], steered_points * field.long.step_hz])
        self._first_conjugates, self._turns = plane_waves(field.offsets, -first_and_step_hz, self.slownesses)
        self.spectra = field.long.like(sector.points, FAN_KEPT, every=SEARCH_EVERY)
        self._search = Search(self.spectra, false_lines)
        outside = (self._places.ravel() < sector.first) | (self._places.ravel() >= sector.stop)
        self._shifts = cycle(SHIFTS)
        self._margins = np.tile(outside, len(self.slownesses))

    def seek(self, whitened: ComplexArray) -> Iterator[Find]:
        """Take the newest spectra (channels by points), and yield at most one new line at each frequency."""
        spectra = self.spectra
        spectra.keep(self._beam_powers(whitened))
        proved, slopes = self._search.add(spectra.ratio(), self._margins)
        lobe, spent = round(spectra.cell), round(SPENT_CELLS * spectra.cell)
        while len(proved):
            here = abs(proved % self._width - proved[0] % self._width) <= lobe
            powers = spectra.powers[spectra.rows(FAN_KEPT // 2)[:, None], proved[here]].mean(axis=0)
            noise = spectra.noise.median[proved[here] // COARSE]
            best = self._loudest(proved[here], (powers - noise) / noise.mean())  # a line lifts its own beam's median
            peak = examine(spectra, int(proved[here][best]), float(slopes[here][best]))
            if peak.is_judged:
                self._search.spend(peak.place % self._width - spent, peak.place % self._width + spent, self._width)
            if peak.is_line and MARGIN - lobe <= peak.place % self._width <= self._width - MARGIN + lobe:
                yield self._find(peak)
            proved, slopes = proved[~here], slopes[~here]

    def expect(self, place: int, slowness: RealArray) -> None:
        """A faint line was lost here."""
        if self.sector.first <= place < self.sector.stop:
            waves = self._field.steering(self._field.hz(place), np.vstack([slowness, self.slownesses]))
            self._search.expect(int(abs(waves[1:] @ waves[0].conj()).argmax()) * self._width + place - self._origin)

    def over_noise(self) -> RealArray:
        """The mean spectra over their noise, beams by the sector's points."""
        spectra = self.spectra
        ratio = spectra.mean(FAN_KEPT) / spectra.at_points(spectra.medians[spectra.rows(FAN_KEPT)].mean(axis=0))
        return ratio.reshape(-1, self._width)[:, MARGIN : MARGIN + self.sector.stop - self.sector.first]

    def _beam_powers(self, whitened: ComplexArray) -> RealArray:
        # Where the steering changes, a loud ship's side lobes make a step. It moves, so that it cannot pass for a line.
        shift = round((next(self._shifts) - np.mean(SHIFTS)) * self._places.shape[1] * _SHIFTED)
        last = whitened.shape[1] - 1
        cells = whitened.take(last - abs(last - abs(self._places + shift)), axis=1)
        conjugates = self._first_conjugates / np.float32(self._field.good.sum())
        beams = np.empty((len(self.slownesses), *self._places.shape), np.complex64)
        for stretch in range(len(self._places)):  # to keep the steering of every stretch would double the memory
            np.matmul(conjugates, cells[:, stretch], out=beams[:, stretch])
            conjugates *= self._turns
        return _power(beams.ravel(), shift)

    def _loudest(self, places: IntArray, ratios: RealArray) -> int:
        """Whitening spreads a loud ship's line over the beams beside it, so their noise is put back to choose one.

        A line from elsewhere is lost in that ship's beam, so one that hears it without whitening comes first.
        """
        near = np.flatnonzero(ratios >= min(_NEAR_BEST * ratios.max(), ratios.max()))
        _, boosts, heard = self._aimed(places[near])
        return int(near[np.lexsort((ratios[near] * boosts, heard > _NEAR_BEST * ratios[near]))[-1]])

    def _aimed(self, places: IntArray) -> tuple[RealArray, RealArray, RealArray]:
        """The slownesses that these places of one frequency stand for; and of beams aimed along them, the boosts and
        the newest power over the noise.
        """
        field, modes = self._field, self._field.modes
        place, steered = self._origin + places[0] % self._width, places[0] % self._width // self._places.shape[1]
        hz, block = float(field.hz(place)), modes.block_at(place)
        slownesses = self.slownesses[places // self._width] * np.clip(self._steered_hz[steered] / max(hz, 1e-9), 0, 1.2)
        model = modes.vectors[block], modes.strengths[block]
        weights = null(field.steering(hz, slownesses), *model)[0]
        noise, heard = noise_through(weights, *model), weights.conj() @ field.spectra.take(place, axis=1, mode="clip")
        return slownesses, noise * field.good.sum(), abs(heard) ** 2 / (noise * modes.noise[block])

    def _find(self, peak: Peak) -> Find:
        (slowness,), (boost,), _ = self._aimed(np.array([peak.place]))
        around = np.clip(peak.place + np.arange(-MARGIN, MARGIN), 0, self.spectra.points - 1)
        rows = self.spectra.powers[self.spectra.rows(FAN_KEPT)[:, None], around]
        between = np.arange((len(rows) - 1) * SEARCH_EVERY + 1) / SEARCH_EVERY  # those that were not searched, too
        history = (rows[np.floor(between).astype(int)] + rows[np.ceil(between).astype(int)]) / 2
        place = self._origin + peak.place % self._width
        return Find(place, peak.slope, peak.height, slowness, history, float(boost))


@kernel
def _power(amplitudes: ComplexArray, shift: int) -> RealArray:
    """Moved this many points up. What that takes from one beam into the next stays in their margins."""
    power = np.empty(len(amplitudes) + abs(shift), np.float32)
    into, newest = power[max(shift, 0) :], len(amplitudes)
    for i in range(newest):
        into[i] = amplitudes[i].real ** 2 + amplitudes[i].imag ** 2 + np.float32(1e-20)
    power[: max(shift, 0)], into[newest:] = into[0], into[newest - 1]
    return power[max(-shift, 0) :][:newest]
