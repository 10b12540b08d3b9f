"""How well the RTFM waterfall shows lines, beside a spectrogram and a Wiener gain of the same resolution."""

from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import median_filter, uniform_filter1d

from hydrotone.algorithms import rtfm
from hydrotone.algorithms.arrays import RealArray, decibels
from hydrotone.tools.bench.parts import rtfm_cases as cases
from hydrotone.tools.bench.parts.harness import Table

RATE, ROW_HZ, COLUMN_S = cases.LIVE_RATE, 0.5, 0.25
ROWS = slice(8, 2001)  # 4 to 1000 Hz
METHODS = ("Spectrogram", "Wiener gain", "RTFM")
_FLOOR_ROWS = 17  # the Wiener gain's best among 9, 17 and 33
_MEAN_COLUMNS, _AHEAD = 40, 9  # 10 s, of which 2 s lie ahead
_STEADY_COLUMNS, _AROUND_ROWS = 61, 13  # 15 s and 6 Hz

# From a clean spectrogram and draws of its audio in unit noise, each draw's scores in the order of `METHODS`.
_Scores = Callable[[RealArray, list[RealArray]], list[list[float]]]


def run(out: Path, quick: bool) -> list[Table]:
    tables = [_simulated(12 if quick else 120, out / "rtfm_lines.png")]
    if recordings := cases.named_recordings(RATE):
        draws = 1 if quick else 5
        tables.append(_recorded("own lines", recordings, _line_scores, draws))
        tables.append(_recorded("whole spectrogram", recordings, _whole_scores, draws))
    return tables


def _pictures(audio: RealArray, noise: float | None = None) -> list[RealArray]:
    """In the order of `METHODS`, each as power over the noise that it has measured.

    The Wiener gain is from the mean of 10 s, which reaches about as far ahead as RTFM does, over its running median.
    With the power of a white `noise`, the first two take that for their floor instead.
    """
    image = rtfm.signature(audio, RATE, resolution_hz=ROW_HZ).image[:, ROWS]
    power = _spectrogram(audio)
    mean = np.array([power[: column + _AHEAD][-_MEAN_COLUMNS:].mean(axis=0) for column in range(len(image))])
    floor = noise or _across(mean, _FLOOR_ROWS)
    plain = power[: len(image)] / floor
    return [plain, plain * np.maximum(1 - floor / mean, 0) ** 2, image]


def _spectrogram(audio: RealArray) -> RealArray:
    return rtfm.magnitudes(audio, round(RATE / ROW_HZ), round(RATE * COLUMN_S))[:, ROWS] ** 2


def _across(image: RealArray, rows: int) -> RealArray:
    return np.array([median_filter(column, rows) for column in image])


def _simulated(seconds: int, path: Path) -> Table:
    """A comb 6.3 Hz apart and 12 dB over the noise in 1 Hz, up to 400 Hz. Above it there are only ridges and knocks."""
    rng = np.random.default_rng(cases.SEED)
    time_s, teeth_hz = np.arange(seconds * RATE) / RATE, 6.3 * np.arange(2, 64)
    comb = sum(np.cos(2 * np.pi * hz * time_s + rng.uniform(0, 7)) for hz in teeth_hz) * (4 / RATE * 10**1.2) ** 0.5
    hz = np.fft.rfftfreq(len(time_s), 1 / RATE)
    ridges = 10 ** (0.6 * (hz > 500) * np.sin(np.pi * hz / 20) ** 2)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(len(time_s))) * ridges)
    knocks = 100 * rng.standard_normal(len(time_s)) * (time_s % 7.3 > 7.29)
    images = _pictures(comb + noise + knocks)
    _draw(images, path)

    teeth, gaps = (np.rint((teeth_hz + offset_hz) / ROW_HZ).astype(int) - ROWS.start for offset_hz in (0, 3.15))
    rows: list[list[str | float]] = []
    for name, image in zip(METHODS, images, strict=True):
        mean_db = decibels(image.mean(axis=0))
        contrast_db = float(np.percentile(mean_db[teeth] - mean_db[gaps].clip(-30), 10))  # a gap may be exactly 0
        flicker_db = float(np.median(decibels(image[:, teeth]).std(axis=0)))
        rows.append([name, contrast_db, flicker_db, 100 * float(np.mean(image[:, 1000:] > 1))])
    header = ["Picture", "Nine teeth in ten over their gaps, dB", "A tooth's flicker, dB", "Ridges' pixels over 1, %"]
    return Table("RTFM: a simulated comb, with ridges and knocks", header, rows)


def _recorded(truth: str, recordings: dict[str, RealArray], scores: _Scores, draws: int) -> Table:
    rows: list[list[str | float]] = []
    for (name, audio), snr_db in product(recordings.items(), (0, -10)):
        clean = _spectrogram(audio / audio.std() * 10 ** (snr_db / 20))
        noisy = [cases.with_noise(audio, snr_db, np.random.default_rng([cases.SEED, draw])) for draw in range(draws)]
        rows.append([name, snr_db, *np.mean(scores(clean, noisy), axis=0).tolist()])
    rows.append(["Mean", "", *np.array([row[2:] for row in rows]).mean(axis=0).tolist()])
    title = f"RTFM: correlation of the waterfall with a recording's {truth}, in added white noise"
    return Table(title, ["Recording", "dB over the added noise", *METHODS], rows)


def _line_scores(clean: RealArray, noisy: list[RealArray]) -> list[list[float]]:
    """The truth is the pixels whose median over 15 s is thrice that of the 6 Hz around, over all the noise there."""
    steady = np.array([median_filter(row, _STEADY_COLUMNS) for row in clean.T]).T
    on_line = steady > 3 * _across(steady, _AROUND_ROWS)
    floor = _across(uniform_filter1d(clean, _STEADY_COLUMNS, axis=0), _AROUND_ROWS)
    return [_correlations(_pictures(audio), clean * on_line / (floor + 1)) for audio in noisy]


def _whole_scores(clean: RealArray, noisy: list[RealArray]) -> list[list[float]]:
    """The score of single frames: ridges and rumble are truth too, and the Wiener gain is told the added noise."""
    return [_correlations(_pictures(audio, noise=1), clean) for audio in noisy]


def _correlations(images: list[RealArray], truth: RealArray) -> list[float]:
    return [cases.correlation(image, truth[: len(image)]) for image in images]


def _draw(images: list[RealArray], path: Path) -> None:
    figure = Figure(figsize=(11, 5), layout="constrained")
    for panel, name, image in zip(figure.subplots(len(images), sharex=True), METHODS, images, strict=True):
        shown_db = decibels(image[:120, round(300 / ROW_HZ) - ROWS.start : round(700 / ROW_HZ) - ROWS.start])
        extent = (300, 700, 0, len(shown_db) * COLUMN_S)
        panel.imshow(shown_db, "magma", vmin=-6, vmax=18, aspect="auto", origin="lower", extent=extent)
        panel.set_ylabel(f"{name}\ns")
    panel.set_xlabel("Hz")
    figure.savefig(path, dpi=90)
