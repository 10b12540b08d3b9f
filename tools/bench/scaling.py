"""How `analyze` scales with channels, rate, band and duration."""

from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream import analyze
from hydrotone.tools.bench.parts.harness import Table, median_seconds

# channels, rate, top of the band, seconds
SIZES = [
    (1, 2000, 100, 100),
    (1, 2000, 1000, 100),
    (1, 48000, 1000, 100),
    (1, 384000, 1000, 40),
    (1, 48000, 8000, 20),
    (8, 48000, 1000, 40),
    (8, 384000, 8000, 15),
    (120, 2000, 500, 20),
    (120, 48000, 1000, 20),
    (1000, 2000, 500, 15),
]
TEN_TIMES = {
    "Band, 800 Hz to 8 kHz": ((2, 48000, 800, 20), (2, 48000, 8000, 20)),
    "Channels, 12 to 120": ((12, 48000, 1000, 15), (120, 48000, 1000, 15)),
    "Channels, 100 to 1,000": ((100, 2000, 500, 15), (1000, 2000, 500, 15)),
    "Duration, 1 to 10 minutes": ((1, 8000, 1000, 60), (1, 8000, 1000, 600)),
}


def run(out: Path, quick: bool) -> list[Table]:
    with threadpool_limits(1):
        sizes = [(*size, size[3] / _seconds(size)[0]) for size in ([(2, 2000, 100, 2)] if quick else SIZES)]
        pairs = {} if quick else {name: _seconds(*pair) for name, pair in TEN_TIMES.items()}
    growth = [(name, small, large, large / small) for name, (small, large) in pairs.items()]
    return [
        Table("`analyze` with every lane", ("Channels", "Rate, Hz", "Band, Hz", "Seconds", "Times real time"), sizes),
        Table("Ten times the size", ("What grows", "Small, s", "Large, s", "Ratio"), growth),
    ]


def _audio(channels: int, rate: int, top_hz: int, seconds: int) -> RealArray:
    """White noise, with a line of 20 dB in every 50 Hz."""
    rng = np.random.default_rng(0)
    count = rate * seconds
    spectrum = np.zeros(count // 2 + 1, complex)
    bins = ((np.arange(top_hz // 50) + rng.uniform(0.2, 0.8, top_hz // 50)) * 50 * seconds).astype(int)
    spectrum[bins] = count * np.sqrt(100 / rate) * np.exp(2j * np.pi * rng.random(len(bins)))
    audio = rng.standard_normal((count, channels), np.float32)
    audio += np.fft.irfft(spectrum, count)[:, None].astype(np.float32)
    audio *= 0.01
    return audio


def _seconds(*sizes: tuple[int, int, int, int]) -> list[float]:
    inputs = [(_audio(*size), size[1], (0, size[2])) for size in sizes]
    jobs = [
        lambda a=audio, r=rate, b=band: analyze(a, r, band=b, cores=1, waterfall_step=1) for audio, rate, band in inputs
    ]
    return median_seconds(*jobs, rounds=1)
