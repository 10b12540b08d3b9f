"""The direction of a line, and beam power in every direction."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hydrotone.algorithms.arrays import Array
from hydrotone.algorithms.bearings.aperture import Aperture, toward
from hydrotone.algorithms.bearings.search import Lobes, Wavefront, search

_PHASE_VARIANCE = 0.005  # rad^2: hydrophones and their positions are never trusted beyond this
_LEAST_MARGIN = 0.02  # of fit: errors that channels share do not average out, however many there are
_CHANCE = 0.003  # that random phases pass for a plane wave, given enough channels
_WORST_ERROR_RAD = np.radians(15)
_RECORD_CHANNELS = 128  # more would make beams that fall between the record's directions
_RECORD_BUDGET = 3_000_000  # bins x directions x channels


@dataclass(frozen=True)
class Direction:
    """Where a line comes from. An angle that the array cannot measure is None."""

    bearing_deg: float | None = None
    elevation_deg: float | None = None
    ambiguity: Literal["mirror", "aliased"] | None = None


class Beamformer:
    """Conventional beamforming for hydrophones at `positions` (channels x 3, metres) in any layout.

    A complex amplitude `a` stands for the signal Re(a exp(2 pi j f t)), as an FFT gives it. `good` says which channels
    to use. Point `i` of a power pattern is at `first_deg + i * step_deg` on `axis`. `mirror` is true if the array is
    too straight to tell its two sides apart, and above `alias_hz` its hydrophones are over half a wavelength apart.
    """

    def __init__(self, positions: Array, sound_speed: float) -> None:
        self._positions = np.asarray(positions, float)
        if self._positions.shape[1:] != (3,) or not self._positions.size or not np.isfinite(self._positions).all():
            raise ValueError(f"positions must be finite, channels by 3; got shape {self._positions.shape}")
        self._rad_per_hz_m = 2 * np.pi / sound_speed
        self._good = np.ones(len(self._positions), bool)
        self._aperture = whole = Aperture(self._positions)

        links_m = np.maximum(whole.links_m(), 1e-3)
        self.alias_hz = float(sound_speed / (2 * links_m.max()))
        self.axis = "elevation" if whole.vertical else "bearing"
        self.mirror = bool(not whole.vertical and whole.depth_m < 0.05 * np.median(links_m))
        self.first_deg, self.step_deg = (-90.0 if whole.vertical else 0.0), 1.0
        if whole.vertical:
            elevation = np.radians(np.arange(self.first_deg, 90.5, self.step_deg))[:, None]
            self._looks = np.cos(elevation) * whole.front + np.sin(elevation) * whole.along
        else:
            self._looks = toward(np.arange(self.first_deg, 360, self.step_deg), 0)
        self._looks = self._looks.astype(np.float32)

    def locate(self, frequency_hz: float, amplitudes: Array, good: Array) -> Direction:
        """The direction of one line, from its complex amplitudes (snapshots x channels).

        Of mirror images that fit alike, the one to the north is given (east, for a line that runs about north; above,
        for a level array). Of aliases that fit exactly alike, the one nearest broadside is given.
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
        channels = 1 / float(wave.weight @ wave.weight)

        lobes = search(aperture, wave, wavenumber, sphere=True) if aperture.solid else None
        if lobes is None:
            lobes = search(aperture, wave, wavenumber, sphere=False)
            # Most sources lie near the horizon, and a flat array measures them best if that is assumed.
            if lobes and wavenumber * aperture.width_m > 0.2 and lobes.fit.max() < 1 - _LEAST_MARGIN - 2 * scatter:
                free = search(aperture, wave, wavenumber, sphere=True)
                if free and free.fit.max() - lobes.fit.max() > _margin(_variance(free, channels, scatter), channels):
                    lobes = free
        return _judge(aperture, lobes, channels, scatter) if lobes else Direction()

    def broadband(self, frequency_hz: Array, spectra: Array, good: Array) -> Array:
        """Beam power in each direction, of mean 1, from spectra (bins x channels) whitened to their phases."""
        cost = len(spectra) * min(len(good), _RECORD_CHANNELS) * len(self._looks)
        stride = cost // _RECORD_BUDGET + 1
        return self._pattern(frequency_hz[stride // 2 :: stride], spectra[stride // 2 :: stride], good)

    def narrowband(self, frequencies_hz: Sequence[float] | Array, amplitudes: Sequence[Array], good: Array) -> Array:
        """The same from lines, each with amplitudes as for `locate`. Loud and faint lines count alike."""
        shapes = np.array([_principal(np.where(good, line, 0))[0] for line in amplitudes]).reshape(-1, len(good))
        return self._pattern(np.asarray(frequencies_hz), shapes, good)

    def _pattern(self, frequency_hz: Array, spectra: Array, good: Array) -> Array:
        power = np.zeros(len(self._looks))
        if np.count_nonzero(good) >= 2:
            aperture = self._select(good)
            spectra = np.nan_to_num(spectra[:, good][:, aperture.order[:_RECORD_CHANNELS]])
            offsets = self._rad_per_hz_m * aperture.positions[:_RECORD_CHANNELS]
            for hz, phase, heard in zip(frequency_hz, np.angle(spectra), spectra != 0, strict=True):
                power += Wavefront(hz * offsets, phase, heard).fit(self._looks)
        return power / power.mean() if power.any() else power + 1

    def _select(self, good: Array) -> Aperture:
        """Losing a channel can change the kind of array, as from a triangle to a line."""
        if not np.array_equal(good, self._good):
            self._good, self._aperture = np.array(good), Aperture(self._positions[good])
        return self._aperture


def _principal(amplitudes: Array) -> tuple[Array, float]:
    """The pattern over the channels that the snapshots share, and the phase variance that their scatter leaves."""
    amplitudes = amplitudes.astype(complex)
    products = amplitudes @ amplitudes.conj().T
    if not 0 < products.trace().real < np.inf:
        return np.zeros(amplitudes.shape[1], complex), 0.0
    powers, vectors = np.linalg.eigh(products)
    scatter = powers[:-1].sum() / powers[-1] / (2 * max(len(powers) - 1, 1))
    return vectors[:, -1].conj() @ amplitudes, float(scatter)


def _variance(lobes: Lobes, channels: float, scatter: float) -> float:
    """Of one channel's phase, in rad^2. A few channels fit almost anything, so the misfit alone will not do."""
    misfit = (1 - float(lobes.fit.max())) * channels / max(channels - 1 - lobes.unknowns, 1)
    return max(misfit, scatter, _PHASE_VARIANCE)


def _margin(variance: float, channels: float) -> float:
    """How much better one fit must be than another to rule it out: a likelihood ratio of e^6."""
    return max(12 * variance / channels, _LEAST_MARGIN)


def _judge(aperture: Aperture, lobes: Lobes, channels: float, scatter: float) -> Direction:
    """Choose among the lobes, and say how far the choice can be trusted."""
    by_chance = 1 - (_CHANCE / lobes.cells) ** (1.3 / max(channels - 1, 1))
    if lobes.fit.max() < min(by_chance, 0.8):
        return Direction()
    variance = _variance(lobes, channels, scatter)
    rivals = lobes.fit >= lobes.fit.max() - _margin(variance, channels)
    side = lobes.directions @ lobes.mirror
    best = np.argmax(lobes.fit + 1e-3 * np.abs(side))
    aliases = rivals & lobes.apart(lobes.directions[best])
    images = rivals & ~lobes.apart(lobes.directions[best]) & (side * side[best] < 0)
    images &= lobes.directions @ lobes.directions[best] < np.cos(np.radians(3))
    if images.any() and side[best] < 0:
        best = np.argmax(lobes.fit * images)
    direction = lobes.directions[best]
    flat = lobes.mirror @ lobes.moments @ lobes.mirror < min(_LEAST_MARGIN / 4, np.trace(lobes.moments) / 100)
    if flat and side[best] < 0:
        direction = direction - 2 * side[best] * lobes.mirror

    east, north, up = direction
    level = float(np.hypot(east, north))
    reach = lobes.moments[2, 2] if aperture.vertical else level**2 * aperture.along @ lobes.moments @ aperture.along
    if variance > channels * reach * _WORST_ERROR_RAD**2:
        return Direction()
    elevation_deg = float(np.degrees(np.arctan2(up, level)))
    if aperture.vertical:
        return Direction(None, elevation_deg, "aliased" if aliases.any() else None)
    return Direction(
        float(np.degrees(np.arctan2(east, north)) + 360) % 360,
        elevation_deg if lobes.unknowns == 2 else None,
        "aliased" if aliases.any() else "mirror" if flat or images.any() else None,
    )
