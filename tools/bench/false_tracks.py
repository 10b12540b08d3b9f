"""Whether --false-alarms keeps its word: the tracks that a day of noise gives."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from hydrotone.tools.bench.parts.harness import Table
from hydrotone.tools.bench.parts.noise import ARRAYS, detect, noise

_TOP_HZ = 250
_PIECE_S = 3600
_SETTINGS = (10, 0.01)


def run(out: Path, quick: bool) -> list[Table]:
    piece_s = 10 if quick else _PIECE_S
    rows: list[list[str | float]] = []
    with ProcessPoolExecutor() as pool:
        for name, (channels, shared) in ARRAYS.items():
            pieces = 1 if quick else 24 if channels == 1 else 2
            for setting in _SETTINGS if channels == 1 else _SETTINGS[:1]:
                jobs = [pool.submit(_tracks, piece_s, channels, shared, setting, seed) for seed in range(pieces)]
                hours = pieces * piece_s / 3600
                rows.append([name, hours, setting, setting * hours * _TOP_HZ / 1000, sum(job.result() for job in jobs)])
    header = ("Noise", "Hours", "`--false-alarms`", "Tracks allowed", "Tracks")
    return [Table(f"False tracks in white Gaussian noise, from 0 to {_TOP_HZ} Hz", header, rows)]


def _tracks(seconds: float, channels: int, shared: float, setting: float, seed: int) -> int:
    return len(detect(noise(seconds, channels, shared, seed), _TOP_HZ, false_alarms=setting).tracks)
