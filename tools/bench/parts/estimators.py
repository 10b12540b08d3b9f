"""The frequency estimators that the accuracy benchmarks compare. Each is told how many tones there are."""

import numpy as np

from hydrotone.algorithms import sbl
from hydrotone.algorithms.arrays import ComplexArray, IntArray, RealArray
from hydrotone.algorithms.subspace import esprit, root_music

RATE, SAMPLES, MEASUREMENTS = 1000.0, 200, 25  # the SBL paper's, in its Section 4

SBL_GAMMA, SBL_MEAN = "SBL, gamma", "SBL, averaged mean"
FFT, PADDED_FFT, AVERAGED_FFT = "FFT", "Padded FFT", "Padded FFT, averaged signal"
ESPRIT, ROOT_MUSIC = "ESPRIT", "Root-MUSIC"


def noisy_tones(
    rng: np.random.Generator, hz: RealArray, sizes: RealArray, snr_db: float, same_phases: bool = False
) -> ComplexArray:
    """Complex tones (samples x measurements) whose total power is `snr_db` over that of the white noise."""
    turns = rng.random((len(hz), 1 if same_phases else MEASUREMENTS)) + np.zeros(MEASUREMENTS)
    waves = sizes * np.exp(2j * np.pi * np.outer(np.arange(SAMPLES) / RATE, hz))
    clean = waves @ np.exp(2j * np.pi * turns)
    noise = rng.standard_normal(clean.shape) + 1j * rng.standard_normal(clean.shape)
    return np.asarray(clean + noise * np.sqrt(np.mean(np.abs(clean) ** 2) / 2) * 10 ** (-snr_db / 20))


def estimates_hz(y: ComplexArray, spacing: float, count: int) -> dict[str, RealArray]:
    """Each method's `count` strongest frequencies in complex `y` (samples x measurements).

    Peaks are sought up to half the rate, where the tones lie. The subspace methods cannot be confined in that way.
    """
    fit = sbl.estimate(y, RATE, spacing, count)
    padded = np.fft.fft(y, len(fit.gamma), axis=0)
    spectra = {
        SBL_MEAN: np.abs(fit.amplitudes().mean(axis=1)),
        SBL_GAMMA: fit.gamma,
        FFT: np.linalg.norm(np.fft.fft(y, axis=0), axis=1),
        PADDED_FFT: np.linalg.norm(padded, axis=1),
        AVERAGED_FFT: np.abs(padded.mean(axis=1)),
    }
    found = {name: _peaks(spectrum, count) * RATE / len(spectrum) for name, spectrum in spectra.items()}
    order = len(y) // 3
    return found | {ESPRIT: esprit(y, RATE, count, order), ROOT_MUSIC: root_music(y, RATE, count, order)}


def _peaks(spectrum: RealArray, count: int) -> IntArray:
    tops = np.flatnonzero((spectrum > np.roll(spectrum, 1)) & (spectrum >= np.roll(spectrum, -1)))
    tops = tops[2 * tops <= len(spectrum)]
    return np.sort(tops[np.argsort(-spectrum[tops])[:count]])
