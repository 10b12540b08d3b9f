"""What the benchmarks of detection share."""

from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import BoolArray, IntArray, RealArray
from hydrotone.stream import analyze
from hydrotone.stream.offline import Results

RATE = 1000
HELD = 0.8  # of the time
ARRAYS = {"1 channel": (1, 0.0), "16 channels": (16, 0.0), "16 that share half their noise": (16, 0.5)}


def noise(seconds: float, channels: int, shared: float, seed: int = 0) -> RealArray:
    """White, with a one-sided density of 1: samples by channels."""
    white = np.random.default_rng([channels, seed]).standard_normal((round(seconds * RATE), channels + 1), np.float32)
    return np.asarray((white[:, 1:] * (1 - shared) ** 0.5 + white[:, :1] * shared**0.5) * (RATE / 2) ** 0.5)


def detect(audio: RealArray, top_hz: float, **settings: Any) -> Results:
    return analyze(audio * 1e-3, rate=RATE, band=(0, top_hz), rtfm=False, demon=False, waterfall_step=600, **settings)


def held_lines(results: Results, frequency_hz: RealArray, seconds: float) -> BoolArray:
    """Which of these lines have rows in enough seconds of the audio's second half."""
    rows = results.detections[results.detections.end_s > seconds / 2]
    seen = np.array([len(set(rows.end_s[abs(rows.frequency_hz - hz) < 0.5] // 1)) for hz in frequency_hz])
    return seen >= HELD * seconds / 2


def faintest(snrs_db: IntArray, held: BoolArray) -> str:
    """The SNR from which every stronger line is held too. They rise in steps of 1 dB."""
    return f"Over {snrs_db[-1]}" if not held[-1] else str(max(snrs_db[~held], default=snrs_db[0] - 1) + 1)
