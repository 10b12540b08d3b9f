"""Resolution against SNR, and frequency error against the Cramer-Rao bound: in the paper's setting, and as shipped."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.inputs.sources.memory import MemorySource
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.pipeline import process
from hydrotone.tools.bench.parts import estimators as paper
from hydrotone.tools.bench.parts.curves import Curves, plot
from hydrotone.tools.bench.parts.harness import Table

COMPARED = (paper.SBL_GAMMA, paper.FFT, paper.PADDED_FFT, paper.ESPRIT, paper.ROOT_MUSIC)
DETECTORS = {"sbl+lofar": "Default", "sbl": "--detector sbl", "fft": "--detector fft", "lofar": "--detector lofar"}
BOUND = "Cramer-Rao bound"
PAPER_GRID_HZ = 0.25
PAPER_GAPS_HZ = (15, 10, 7, 5, 3.5, 2.5, 1.75, 1.25, 0.9, 0.6)
STREAM_GAPS_HZ = (6, 4, 3, 2, 1.4, 1, 0.7, 0.5, 0.35, 0.25)
STREAM_RATE = 2500
MOSTLY = 0.8  # the share of trials in which a pair must be resolved


def is_resolved(pair_hz: RealArray, found_hz: RealArray) -> bool:
    """Whether each of two tones has an estimate of its own, within a third of the gap between them."""
    return bool((np.abs(pair_hz[:, None] - found_hz) < np.ptp(pair_hz) / 3).any(axis=1).all())


def narrowest_hz(shares: dict[float, float]) -> float:
    """The narrowest gap that is mostly resolved, as all wider ones are too; NaN if there is none."""
    widest_failure = max((gap for gap, share in shares.items() if share < MOSTLY), default=0)
    return float(min((gap for gap in shares if gap > widest_failure), default=np.nan))


def bound_hz(snr_in_1_hz: float, seconds: float, measurements: int) -> float:
    """The least standard deviation of a steady tone's frequency, if each measurement has a phase of its own."""
    return float(np.sqrt(3 / (2 * np.pi**2 * snr_in_1_hz * seconds**3 * measurements)))


def paper_resolution_hz(snr_db: float, trials: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    shares: dict[str, dict[float, float]] = {name: {} for name in COMPARED}
    for gap_hz in PAPER_GAPS_HZ:
        pairs = rng.uniform(50, 450, (trials, 1)) + np.array([0, gap_hz])
        found = [paper.estimates_hz(paper.noisy_tones(rng, hz, np.ones(2), snr_db), PAPER_GRID_HZ, 2) for hz in pairs]
        for name, share in shares.items():
            share[gap_hz] = float(np.mean([is_resolved(hz, each[name]) for hz, each in zip(pairs, found, strict=True)]))
    return {name: narrowest_hz(share) for name, share in shares.items()}


def paper_error_hz(snr_db: float, trials: int) -> dict[str, float]:
    rng = np.random.default_rng(0)
    errors = defaultdict(list)
    for hz in rng.uniform(50, 450, (trials, 1)):
        found = paper.estimates_hz(paper.noisy_tones(rng, hz, np.ones(1), snr_db), PAPER_GRID_HZ, 1)
        for name in COMPARED:
            errors[name].append(found[name] - hz)
    bound = bound_hz(10 ** (snr_db / 10) * paper.RATE, paper.SAMPLES / paper.RATE, paper.MEASUREMENTS)
    return {name: _rms(np.array(error)) for name, error in errors.items()} | {BOUND: bound}


def reported_lines(hz: RealArray, snr_db: float, channels: int, detector: str, seconds: float) -> list[list[Detection]]:
    """The lines of every tenth `tonals` message in the second half of a recording of steady tones in white noise."""
    rng = np.random.default_rng(0)
    turns = np.outer(np.arange(seconds * STREAM_RATE) / STREAM_RATE, hz)
    tones = (np.exp(2j * np.pi * turns) @ np.exp(2j * np.pi * rng.random((len(hz), channels)))).real
    audio = 1e-4 * (tones * np.sqrt(4 * 10 ** (snr_db / 10) / STREAM_RATE) + rng.standard_normal(tones.shape))
    settings = Settings.model_validate({"rate": STREAM_RATE, "detector": detector, "rtfm": False, "demon": False})
    messages = process(MemorySource(audio, settings), settings)
    return [m.body.lines for m in messages if m.kind == "tonals" and m.end_s > seconds / 2][::10]


def stream_resolution_hz(snr_db: float, channels: int, detector: str, seconds: float, copies: int) -> float:
    gaps_hz = np.tile(STREAM_GAPS_HZ, copies)
    pairs = _spread_hz(len(gaps_hz))[:, None] + np.outer(gaps_hz, [0, 1])
    reports = reported_lines(pairs.ravel(), snr_db, channels, detector, seconds)
    found = [np.array([line.frequency_hz for line in lines]) for lines in reports]
    shares = np.mean([[is_resolved(pair, hz) for pair in pairs] for hz in found], axis=0)
    return narrowest_hz({gap: shares[gaps_hz == gap].mean() for gap in STREAM_GAPS_HZ})


def stream_error_hz(snr_db: float, seconds: float) -> dict[str, float]:
    """On one channel. The bound is for the span of audio that SBL uses."""
    true_hz, result = _spread_hz(20), {}
    for detector in ("sbl", "fft"):
        lines = [line for lines in reported_lines(true_hz, snr_db, 1, detector, seconds) for line in lines]
        result[DETECTORS[detector]] = _rms(np.array([np.abs(line.frequency_hz - true_hz).min() for line in lines]))
    defaults = Settings()
    return result | {BOUND: bound_hz(10 ** (snr_db / 10), defaults.window + defaults.integration, 1)}


def _spread_hz(count: int) -> RealArray:
    return np.linspace(30, 960, count) + np.random.default_rng(1).uniform(-2, 2, count)


def _rms(errors: RealArray) -> float:
    return float(np.sqrt(np.mean(errors**2))) if errors.size else np.nan


def run(out: Path, quick: bool) -> list[Table]:
    trials, seconds, copies = (1, 8, 1) if quick else (20, 24, 3)
    paper_db, stream_db = ([10], [40]) if quick else ([-15, -10, -5, 0, 10, 20], [15, 20, 30, 40])
    paper_x, stream_x = ("SNR in a sample (dB)", paper_db), ("SNR in 1 Hz (dB)", stream_db)

    resolution = [
        Curves("Resolution, 25 windows of 0.2 s", *paper_x, [paper_resolution_hz(s, trials) for s in paper_db])
    ]
    as_shipped = [
        Curves(
            f"Resolution at the default settings, {label}",
            *stream_x,
            [
                {name: stream_resolution_hz(s, channels, d, seconds, copies) for d, name in DETECTORS.items()}
                for s in stream_db
            ],
        )
        for channels, label in {1: "1 channel", 4: "4 channels"}.items()
    ]
    error = [
        Curves("Error, 25 windows of 0.2 s", *paper_x, [paper_error_hz(s, 5 * trials) for s in paper_db]),
        Curves("Error at the default settings, 1 channel", *stream_x, [stream_error_hz(s, seconds) for s in stream_db]),
    ]
    gap_axis = {"ylabel": "Narrowest pair resolved (Hz)", "yscale": "log", "ylim": (0.2, 20)}
    return [
        *plot(out / "resolution.png", resolution, **gap_axis),
        *plot(out / "resolution-defaults.png", as_shipped, **gap_axis),
        *plot(out / "frequency-error.png", error, ylabel="RMS frequency error (Hz)", yscale="log"),
    ]
