"""The recovery ratio against SNR and against the number of tones: Figures 2a and 3a of the SBL paper."""

from pathlib import Path

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.tools.bench.parts.curves import Curves, plot
from hydrotone.tools.bench.parts.estimators import RATE, SAMPLES, estimates_hz, noisy_tones
from hydrotone.tools.bench.parts.harness import Table

PHASES = {"same phases": True, "random phases": False}
TONES, LOWEST_SNR_DB = 10, -15


def recovered(true_hz: RealArray, found_hz: RealArray) -> float:
    """The share of the tones that have an estimate within half an FFT bin (the paper's Eq. 23)."""
    return float((np.abs(true_hz[:, None] - found_hz) <= RATE / SAMPLES / 2).any(axis=1).mean())


def ratios(tones: int, snr_db: float, same_phases: bool, trials: int) -> dict[str, RealArray]:
    """Each method's recovery ratio in each trial."""
    rng = np.random.default_rng(0)
    results = []
    for _ in range(trials):
        true_hz = rng.uniform(0, RATE / 2, tones)
        y = noisy_tones(rng, true_hz, rng.normal(1, 0.1, tones), snr_db, same_phases)
        results.append({name: recovered(true_hz, hz) for name, hz in estimates_hz(y, 1.0, tones).items()})
    return {name: np.array([result[name] for result in results]) for name in results[0]}


def run(out: Path, quick: bool) -> list[Table]:
    headline_trials, trials = (4, 1) if quick else (1000, 100)
    snrs_db, counts = ([-15, 0], [5, 25]) if quick else ([-20, -15, -10, -5, 0, 5, 15], [5, 10, 15, 20, 25])

    def means(tones: int, snr_db: float, same: bool) -> dict[str, float]:
        return {name: float(values.mean()) for name, values in ratios(tones, snr_db, same, trials).items()}

    headline = Table(
        f"Recovery ratio of {TONES} tones at {LOWEST_SNR_DB} dB, same phases, {headline_trials} trials",
        ["Method", "Ratio", "Standard error"],
        [
            [name, float(values.mean()), f"{values.std() / np.sqrt(len(values)):.3f}"]
            for name, values in ratios(TONES, LOWEST_SNR_DB, True, headline_trials).items()
        ],
    )
    by_snr = [
        Curves(f"Recovery of {TONES} tones, {label}", "SNR (dB)", snrs_db, [means(TONES, s, same) for s in snrs_db])
        for label, same in PHASES.items()
    ]
    by_count = [
        Curves(
            f"Recovery at {LOWEST_SNR_DB} dB, {label}", "Tones", counts, [means(n, LOWEST_SNR_DB, same) for n in counts]
        )
        for label, same in PHASES.items()
    ]
    y_axis = {"ylabel": "Recovery ratio", "ylim": (0, 1.02)}
    return [
        headline,
        *plot(out / "recovery-snr.png", by_snr, **y_axis),
        *plot(out / "recovery-tones.png", by_count, **y_axis),
    ]
