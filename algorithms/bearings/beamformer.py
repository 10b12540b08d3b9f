"""The direction of a line, and beam power in every direction."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, ComplexArray, RealArray
from hydrotone.algorithms.bearings.aperture import Aperture, toward
from hydrotone.algorithms.bearings.search import UNSEEN_RAD, Wavefront, search
from hydrotone.algorithms.bearings.verdict import Direction, Verdict
from hydrotone.algorithms.ignore import MAINS

_RECORD_CHANNELS = 128  # more would make beams that fall between the record's directions
_RECENT_PATTERNS = 20
_RECORD_BUDGET = 3_000_000  # bins x directions x channels
_STRAIGHT = 0.05  # of the spacing: at half a wavelength, a bend this deep moves the phases by under `UNSEEN_RAD`
_HUM_VARIANCE = 0.002  # rad^2: like amplifiers differ by a few degrees


class Beamformer:
    """Conventional beamforming for hydrophones at `positions` (channels x 3, metres) in any layout.

    A complex amplitude `a` stands for the signal Re(a exp(2 pi j f t)), as an FFT gives it. `good` says which channels
    to use. Point `i` of a power pattern is at `first_deg + i * step_deg` on `axis`. `mirror` is true if the array is
    too straight to tell its two sides apart, and above `alias_hz` its hydrophones are over half a wavelength apart.

    One beamformer serves one stream: it remembers its recent patterns, and `locate` uses them to choose among aliases.
    """

    def __init__(self, positions: RealArray, sound_speed: float) -> None:
        self._positions = np.asarray(positions, float)
        if self._positions.shape[1:] != (3,) or not self._positions.size or not np.isfinite(self._positions).all():
            raise ValueError(f"positions must be finite, channels by 3; got shape {self._positions.shape}")
        self._rad_per_hz_m = 2 * np.pi / sound_speed
        self._good = np.ones(len(self._positions), bool)
        self._aperture = whole = Aperture(self._positions)

        links_m = np.maximum(whole.links_m(), 1e-3)
        self.alias_hz = float(sound_speed / (2 * links_m.max()))
        self.axis = "elevation" if whole.vertical else "bearing"
        self.mirror = bool(not whole.vertical and whole.depth_m < _STRAIGHT * np.median(links_m))
        self.first_deg, self.step_deg = (-90.0 if whole.vertical else 0.0), 1.0
        self.beyond_ends: Literal["clip", "wrap"] = "clip" if whole.vertical else "wrap"
        if whole.vertical:
            elevation = np.radians(np.arange(self.first_deg, 90.5, self.step_deg))[:, None]
            self.looks = np.cos(elevation) * whole.front + np.sin(elevation) * whole.along
        else:
            self.looks = toward(np.arange(self.first_deg, 360, self.step_deg), 0)
        self.looks = self.looks.astype(np.float32)
        self._recent = np.ones(len(self.looks))

    def locate(self, frequency_hz: float, amplitudes: ComplexArray, good: BoolArray) -> Direction:
        """The direction of one line, from its complex amplitudes (snapshots x channels).

        Of mirror images that fit alike, the one to the north is given (east, for a line that runs about north; above,
        for a level array). Of aliases, it is the one with most power lately, or else the nearest to broadside.
        """
        if np.count_nonzero(good) < 2:
            return Direction()
        aperture, wavenumber = self._select(good), frequency_hz * self._rad_per_hz_m
        shape, scatter = _principal(amplitudes[:, good][:, aperture.order])
        size = np.abs(shape)
        usual = np.sort(size)[len(size) // 2]
        if not usual > 0 or wavenumber * aperture.length_m < 1e-3:
            return Direction()
        # A weak channel has a noisy phase, but a strong one may only have more gain.
        weight = np.clip(size / usual, 1e-3, 1)
        wave = Wavefront(wavenumber * aperture.positions, np.angle(shape), weight / weight.sum())
        verdict = Verdict(channels=1 / float(wave.weight @ wave.weight), scatter=scatter)

        lobes = search(aperture, wave, wavenumber, sphere=True) if aperture.solid else None
        if lobes is None:
            lobes = search(aperture, wave, wavenumber, sphere=False)
            # Most sources lie near the horizon, and a flat array measures them best if that is assumed.
            if lobes and wavenumber * aperture.width_m > UNSEEN_RAD and verdict.leaves_room(lobes):
                free = search(aperture, wave, wavenumber, sphere=True)
                if free and free.fit.max() - lobes.fit.max() > verdict.margin(free):
                    lobes = free
        return verdict.direction(aperture, lobes, self._recent_power(lobes.directions)) if lobes else Direction()

    def broadband(self, frequency_hz: RealArray, spectra: ComplexArray, good: BoolArray) -> RealArray:
        """Beam power in each direction, of mean 1, from spectra (bins x channels) whitened to their phases."""
        cost = len(spectra) * min(len(good), _RECORD_CHANNELS) * len(self.looks)
        stride = cost // _RECORD_BUDGET + 1
        return self._pattern(frequency_hz[stride // 2 :: stride], spectra[stride // 2 :: stride], good)

    def narrowband(
        self, frequencies_hz: Sequence[float] | RealArray, amplitudes: Sequence[ComplexArray], good: BoolArray
    ) -> RealArray:
        """The same from lines, each with amplitudes as for `locate`. Loud and faint lines count alike."""
        shapes = np.array([_principal(np.where(good, line, 0))[0] for line in amplitudes]).reshape(-1, len(good))
        return self._pattern(np.asarray(frequencies_hz), shapes, good)

    def remember_db(self, pattern_db: RealArray) -> None:
        """Let a pattern from adaptive beams, in dB over their noise, count in the choice among aliases."""
        self._remember(1 + np.maximum(pattern_db, 0))

    def _remember(self, pattern: RealArray) -> None:
        self._recent += (pattern / pattern.mean() - self._recent) / _RECENT_PATTERNS

    def _pattern(self, frequency_hz: RealArray, spectra: ComplexArray, good: BoolArray) -> RealArray:
        power = np.zeros(len(self.looks))
        if np.count_nonzero(good) >= 2:
            aperture = self._select(good)
            spectra = np.nan_to_num(spectra[:, good][:, aperture.order[:_RECORD_CHANNELS]])
            offsets = self._rad_per_hz_m * aperture.positions[:_RECORD_CHANNELS]
            for hz, phase, heard in zip(frequency_hz, np.angle(spectra), spectra != 0, strict=True):
                power += Wavefront(hz * offsets, phase, heard).fit(self.looks)
        power = power / power.mean() if power.any() else power + 1
        self._remember(power)
        return power

    def _recent_power(self, directions: RealArray) -> RealArray:
        """Directions over 25 degrees from any in the record get its mean."""
        closeness = directions @ self.looks.T
        return np.where(closeness.max(axis=1) > 0.9, self._recent[closeness.argmax(axis=1)], 1)

    def _select(self, good: BoolArray) -> Aperture:
        """Losing a channel can change the kind of array, as from a triangle to a line."""
        if not np.array_equal(good, self._good):
            self._good, self._aperture = np.array(good), Aperture(self._positions[good])
        return self._aperture


def is_hum(frequency_hz: float, amplitudes: ComplexArray, good: BoolArray) -> bool:
    """Whether a line is on a harmonic of the mains and in phase on all channels, as if it came in by the wires."""
    if not MAINS.covers(frequency_hz):
        return False
    shape, scatter = _principal(amplitudes[:, good])
    return bool(abs(shape.sum()) ** 2 > (1 - _HUM_VARIANCE - 3 * scatter) * abs(shape).sum() ** 2)


def _principal(amplitudes: ComplexArray) -> tuple[ComplexArray, float]:
    """The pattern over the channels that the snapshots share, and the phase variance that their scatter leaves."""
    amplitudes = amplitudes.astype(complex)
    products = amplitudes @ amplitudes.conj().T
    if not 0 < products.trace().real < np.inf:
        return np.zeros(amplitudes.shape[1], complex), 0.0
    powers, vectors = np.linalg.eigh(products)
    scatter = powers[:-1].sum() / powers[-1] / (2 * max(len(powers) - 1, 1))
    return vectors[:, -1].conj() @ amplitudes, float(scatter)
