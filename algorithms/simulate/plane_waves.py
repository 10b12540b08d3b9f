"""Far sources that cross an imperfect array as plane waves, in white noise that is each channel's own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.fft import irfft, rfft

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.bearings.aperture import toward
from hydrotone.algorithms.simulate.ship import SOUND_SPEED_M_S

NOISE_RMS = 1e-3
_FINE = 32  # sound is made at this multiple of the rate, where interpolating leaves errors under -60 dB
_GAIN_ERROR_DB, _POSITION_ERROR_M = 0.5, 0.02


@dataclass(frozen=True)
class Tone:
    frequency_hz: float
    snr_db: float  # over the noise power in 1 Hz, on one channel
    sweep_hz_s: float = 0.0

    def level_db(self, rate: float) -> float:
        """Re a full-scale sine."""
        return self.snr_db + 10 * float(np.log10(4 * NOISE_RMS**2 / rate))


@dataclass(frozen=True)
class FarSource:
    bearing_deg: float  # at time 0
    tones: Sequence[Tone] = ()
    noise_db: float | None = None  # its white noise over a channel's own
    turning_deg_s: float = 0.0
    elevation_deg: float = 0.0
    swells: Sequence[tuple[float, float]] = ()  # of its noise's amplitude: a frequency in Hz, and a depth

    def bearing_at(self, time_s: RealArray | float) -> RealArray:
        return np.asarray((self.bearing_deg + self.turning_deg_s * time_s) % 360)


def line_array(channels: int, spacing_m: float = 1.5) -> RealArray:
    """From west to east."""
    return np.outer(spacing_m * (np.arange(channels) - (channels - 1) / 2), [1, 0, 0])


def listen(positions: RealArray, sources: Sequence[FarSource], rate: int, seconds: float, seed: int = 0) -> RealArray:
    """Samples by channels. The hydrophones' gains are off by about 0.5 dB, and their positions by about 2 cm."""
    random, time_s = np.random.default_rng(seed), np.arange(round(rate * seconds)) / rate
    leads_s = (positions + random.normal(0, _POSITION_ERROR_M, positions.shape)) / SOUND_SPEED_M_S
    audio = NOISE_RMS * random.standard_normal((len(positions), len(time_s)), np.float32)
    for source in sources:
        sound = _sound(source, rate, len(time_s) + 2 * rate, random)  # with a second to spare at each end
        directions = toward(source.bearing_at(time_s), source.elevation_deg)
        for channel, lead_s in zip(audio, leads_s, strict=True):
            places = (time_s + 1 + directions @ lead_s) * (_FINE * rate)
            whole = places.astype(int)
            channel += sound[whole] + (places - whole) * (sound[whole + 1] - sound[whole])
    gains = 10 ** (random.normal(0, _GAIN_ERROR_DB, (len(positions), 1)) / 20)
    return np.asarray((audio * gains).T, np.float32, order="C")


def _sound(source: FarSource, rate: int, count: int, random: np.random.Generator) -> RealArray:
    time_s, sound = np.arange(count) / rate - 1, np.zeros(count)
    if source.noise_db is not None:
        swell = 1 + sum(depth * np.cos(2 * np.pi * hz * time_s) for hz, depth in source.swells)
        sound += random.normal(0, NOISE_RMS * 10 ** (source.noise_db / 20), count) * swell
    for tone in source.tones:
        turns = (tone.frequency_hz + tone.sweep_hz_s * time_s / 2) * time_s + random.random()
        sound += 10 ** (tone.level_db(rate) / 20) * np.cos(2 * np.pi * turns)
    return np.asarray(irfft(rfft(sound).astype(np.complex64), _FINE * count) * _FINE)
