"""Small recordings with known lines, and the command line as a user calls it."""

import csv
import subprocess

import numpy as np
import soundfile

from hydrotone.tools.bench.parts.system import HYDROTONE

RATE = 500
BAND = (10, 200)


def tones(seconds, frequencies_hz=(61.3, 143.7), rate=RATE):
    """Lines at -20 dB in white noise."""
    time_s = np.arange(round(seconds * rate)) / rate
    lines = sum(0.1 * np.sin(2 * np.pi * hz * time_s) for hz in frequencies_hz)
    return (lines + np.random.default_rng(1).normal(0, 0.02, len(time_s))).astype(np.float32)


def write(path, audio, rate=RATE):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, audio, rate, "FLOAT")
    return path


def hydrotone(*arguments, **options):
    return subprocess.run([*HYDROTONE, *map(str, arguments)], capture_output=True, text=True, check=False, **options)


def read_table(path, delimiter=","):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=delimiter))
