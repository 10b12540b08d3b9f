"""The RTFM paper's comparison, with the guided form and a Wiener gain beside it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hydrotone.algorithms import rtfm
from hydrotone.algorithms.arrays import RealArray
from hydrotone.tools.bench.parts import rtfm_cases as cases
from hydrotone.tools.bench.parts.harness import Table

# Methods work in samples, so the rate only labels the axes.
METHODS: dict[str, Callable[[RealArray], RealArray]] = {
    "Spectrogram": cases.spectrogram,
    "TFM": lambda x: rtfm.signature(x, cases.RATE, variant="tfm").image,
    "RTFM, paper": lambda x: rtfm.signature(x, cases.RATE, q=4, variant="paper").image,
    "Wiener gain": cases.wiener,
    "RTFM, guided": lambda x: rtfm.signature(x, cases.RATE).image,
}
CONDITIONS = {"-10 dB": (-10, 0), "-12 dB": (-12, 0), "-15 dB": (-15, 0), "-10 dB, 4 clicks": (-10, 4)}


def run(out: Path, quick: bool) -> list[Table]:
    count = 4 if quick else 200
    rng = np.random.default_rng(cases.SEED)
    signals = [cases.harmonics(rng) for _ in range(count)]
    _draw(signals[0], out / "rtfm.png")
    rows: list[list[str | float]] = [[name, *_scores(signals, *noise)] for name, noise in CONDITIONS.items()]
    tables = [Table(f"RTFM: correlation with the clean spectrogram, {count} signals", ["Noise", *METHODS], rows)]
    if live := cases.recordings(cases.LIVE_RATE):
        rows = [
            [f"Single frames, {rate / 1000:g} kHz", *_scores(cases.excerpts(cases.recordings(rate), count // 4), -10)]
            for rate in (cases.RATE, cases.LIVE_RATE, 1000)
        ]
        tables.append(Table(f"RTFM: the same on {len(live)} recordings at -10 dB", ["Input", *METHODS], rows))
    return tables


def _scores(signals: list[RealArray], snr_db: float, clicks: int = 0) -> list[float]:
    scores = []
    for number, clean in enumerate(signals):
        noisy = cases.with_noise(clean, snr_db, np.random.default_rng([cases.SEED, 1, number]), clicks)
        truth = cases.spectrogram(clean)
        scores.append([cases.correlation(method(noisy), truth) for method in METHODS.values()])
    return list(np.mean(scores, axis=0))


def _draw(clean: RealArray, path: Path) -> None:
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    grid = figure.subplots(len(CONDITIONS), 1 + len(METHODS), sharex=True, sharey=True)
    axes = rtfm.signature(clean, cases.RATE)
    for row, (name, (snr_db, clicks)) in zip(grid, CONDITIONS.items(), strict=True):
        noisy = cases.with_noise(clean, snr_db, np.random.default_rng([cases.SEED, 1, 0]), clicks)
        images = [cases.spectrogram(clean), *(method(noisy) for method in METHODS.values())]
        for panel, image in zip(row, images, strict=True):
            panel.pcolormesh(axes.time_s, axes.frequency_hz, np.sqrt(image).T, cmap="magma", vmin=0)
        row[0].set(ylabel=f"{name}\nHz", ylim=(0, 2000))
    for top, bottom, title in zip(grid[0], grid[-1], ["Clean", *METHODS], strict=True):
        top.set_title(title)
        bottom.set_xlabel("s")
    figure.savefig(path, dpi=90)
