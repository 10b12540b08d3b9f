"""The faintest line that each detector holds."""

from pathlib import Path

import numpy as np

from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.noise import ARRAYS, RATE, detect, faintest, held_lines, noise

_TOP_HZ = 480
_DETECTORS = ("sbl+lofar", "sbl", "fft")
_SNRS_DB = np.arange(-16, 14)


def run(out: Path, quick: bool) -> list[Table]:
    seconds, rng = 12 if quick else 900, np.random.default_rng(0)
    frequency_hz = 20 + 15 * rng.permutation(len(_SNRS_DB)) + rng.random(len(_SNRS_DB))
    rows: list[list[str | float]] = []
    for name, (channels, shared) in ARRAYS.items():
        audio = noise(seconds, channels, shared)
        for hz, snr_db in zip(frequency_hz, _SNRS_DB, strict=True):
            phasor = np.exp(2j * np.pi * hz / RATE * np.arange(len(audio)))
            audio += np.outer(phasor, np.sqrt(2 * 10 ** (snr_db / 10)) * np.exp(2j * np.pi * rng.random(channels))).real
        found = (detect(audio, _TOP_HZ, detector=detector) for detector in _DETECTORS)
        rows.append([name, *(faintest(_SNRS_DB, held_lines(each, frequency_hz, seconds)) for each in found)])
    title = f"The faintest steady line held in 8 of 10 seconds, after {seconds // 2} s: dB over the noise in 1 Hz"
    return [Table(title, ("Noise", *_DETECTORS), rows)]
