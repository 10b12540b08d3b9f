"""The signals on which RTFM is scored, and the score."""

import os
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from hydrotone.algorithms import rtfm
from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core.errors import UserError

RATE = 10_000  # the paper's
LIVE_RATE = 2500  # at the default band
LENGTH, WINDOW, HOP = 2048, 256, 32
SEED = 936  # RTFM's constants were chosen on other seeds


def harmonics(rng: np.random.Generator) -> RealArray:
    """A frame at `RATE` with the harmonics of 35-65 Hz up to 200 Hz, under 40 % amplitude modulation at 3-10 Hz."""
    turns = 2 * np.pi * np.arange(LENGTH) / RATE
    fundamental_hz = rng.uniform(35, 65)
    lines = [
        rng.uniform(0.4, 1) * np.cos(hz * turns + rng.uniform(0, 2 * np.pi))
        for hz in np.arange(fundamental_hz, 200, fundamental_hz)
    ]
    return np.asarray(sum(lines) * (1 + 0.4 * np.cos(rng.uniform(3, 10) * turns + rng.uniform(0, 2 * np.pi))))


def recordings(rate: int) -> list[RealArray]:
    return list(named_recordings(rate).values())


def named_recordings(rate: int) -> dict[str, RealArray]:
    """The first minute of the first channel of each WAV or FLAC file in the folder that HYDROTONE_BENCH_SHIPS names."""
    folder = os.environ.get("HYDROTONE_BENCH_SHIPS")
    if not folder:
        return {}
    found = {}
    for path in sorted(path for path in Path(folder).glob("*") if path.suffix.lower() in (".wav", ".flac")):
        try:
            with soundfile.SoundFile(path) as file:
                audio = file.read(60 * file.samplerate, always_2d=True)[:, 0]
                if len(audio) < 3 * file.samplerate:
                    raise UserError(f"{path} is shorter than 3 s: take it out of HYDROTONE_BENCH_SHIPS")
                found[path.stem] = resample_poly(audio - audio.mean(), rate, file.samplerate)
        except soundfile.LibsndfileError as error:
            raise UserError(f"{path}: {error.error_string} Take it out of HYDROTONE_BENCH_SHIPS") from None
    if not found:
        raise UserError(f"HYDROTONE_BENCH_SHIPS is {folder}, which holds no WAV or FLAC file: name a folder that does")
    return found


def excerpts(signals: list[RealArray], each: int) -> list[RealArray]:
    """Frames spread evenly over each signal."""
    return [x[start : start + LENGTH] for x in signals for start in np.linspace(0, len(x) - LENGTH, each, dtype=int)]


def with_noise(clean: RealArray, snr_db: float, rng: np.random.Generator, clicks: int = 0) -> RealArray:
    """Add unit white noise, and single samples of 20 standard deviations, to `clean` scaled to `snr_db`."""
    noisy = clean / clean.std() * 10 ** (snr_db / 20) + rng.standard_normal(len(clean))
    noisy[rng.integers(len(clean), size=clicks)] += rng.choice([-20, 20], clicks)
    return np.asarray(noisy)


def spectrogram(signal: RealArray) -> RealArray:
    return rtfm.magnitudes(signal, WINDOW, HOP) ** 2


def wiener(signal: RealArray) -> RealArray:
    """The spectrogram through the Wiener gain of its mean spectrum. Unlike RTFM, it is told that the noise is white."""
    power = spectrogram(signal)
    mean = power.mean(axis=0)
    return np.asarray(power * np.maximum(1 - np.median(power) / np.log(2) / mean, 0) ** 2)


def correlation(image: RealArray, other: RealArray) -> float:
    """Pearson's, over all pixels; 0 if either image is blank."""
    return float(np.corrcoef(image.ravel(), other.ravel())[0, 1]) if image.any() and other.any() else 0.0
