"""The headline ratios. Both sides of each run on one thread, in turn."""

import itertools
from pathlib import Path

import numpy as np
from scipy import fft, signal
from threadpoolctl import threadpool_limits

from hydrotone.algorithms import sbl
from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.resample.bands import LowPass, SubBands
from hydrotone.algorithms.resample.layout import Layout
from hydrotone.tools.bench.parts import dense_sbl
from hydrotone.tools.bench.parts.harness import Table, median_seconds

RATE, SIZE, POINTS, CHANNELS, TONES = 1000, 500, 2000, 120, 10
Row = tuple[str, str, float, float, float]


def run(out: Path, quick: bool) -> list[Table]:
    with threadpool_limits(1):
        rows = [
            _cold_solve(1e-3, quick),
            _cold_solve(1e-4, quick),
            _iteration(quick),
            _warm_window(quick),
            *_resampling(quick),
        ]
    return [Table("Speed", ("Work", "Against", "Hydrotone, ms", "The other, ms", "The other / Hydrotone"), rows)]


def _tones(samples: int, channels: int) -> RealArray:
    """Ten tones, each 10 dB under the noise, with random phases on each channel."""
    rng = np.random.default_rng(1)
    cycles = np.outer(np.arange(samples) / RATE, rng.uniform(10, 490, TONES))
    mix = np.sqrt(0.2) * np.exp(2j * np.pi * rng.random((TONES, channels)))
    return np.asarray((np.exp(2j * np.pi * cycles) @ mix).real + rng.standard_normal((samples, channels)))


def _row(work: str, against: str, ours_s: float, theirs_s: float) -> Row:
    return work, against, 1e3 * ours_s, 1e3 * theirs_s, theirs_s / ours_s


def _cold_solve(tolerance: float, quick: bool) -> Row:
    y = _tones(SIZE, CHANNELS)

    def ours() -> sbl.Fit:
        return sbl.estimate(y, RATE, RATE / POINTS, TONES, iterations=3 if quick else 500, tolerance=tolerance)

    fit = ours()
    dense = dense_sbl.solve(y, POINTS, TONES, fit.iterations)
    np.testing.assert_allclose(fit.gamma, dense, atol=1e-8 * dense.max(), err_msg="the two solvers disagree")
    solves = 20  # in a row, so that these too run from a warm processor cache, as the dense iterations do
    ours_s, dense_s = median_seconds(
        lambda: [ours().iterations for _ in range(solves)],
        lambda: dense_sbl.solve(y, POINTS, TONES, fit.iterations),
        rounds=1 if quick else 7,
    )
    return _row(
        f"Cold `sbl.estimate` to {tolerance:g}, {fit.iterations} iterations", "Dense BLAS", ours_s / solves, dense_s
    )


def _iteration(quick: bool) -> Row:
    """The time that more iterations add, which leaves out forming the covariance."""
    extra = 20 if quick else 2000
    few, many = _tones(SIZE, CHANNELS), _tones(SIZE, CHANNELS * (4 if quick else 120))
    jobs = [
        lambda y=y, most=most: sbl.estimate(y, RATE, RATE / POINTS, iterations=most, tolerance=-1)
        for y in (many, few)
        for most in (1, 1 + extra)
    ]
    short_many, long_many, short_few, long_few = median_seconds(*jobs, rounds=1 if quick else 7)
    seconds = (long_many - short_many) / extra, (long_few - short_few) / extra
    return _row(f"One iteration, {many.shape[1]:,} snapshots", f"One with {few.shape[1]}", *seconds)


def _warm_window(quick: bool) -> Row:
    audio = _tones(40 * RATE, CHANNELS)
    solver = sbl.Sliding(RATE, CHANNELS, window=0.5, stride=0.05, integration=5.95, spacing=0.5)
    solver.push(audio[: 8 * RATE])
    strides = itertools.cycle(audio[8 * RATE :].reshape(-1, solver.hop, CHANNELS))
    window, taper = np.ascontiguousarray(audio[:SIZE].T), signal.get_window("hann", SIZE)
    jobs = (lambda: solver.push(next(strides))), (lambda: fft.rfft(window * taper, POINTS))
    seconds = median_seconds(*jobs, rounds=5 if quick else 600)
    return _row("One warm `sbl.Sliding` window, 120 x 120 snapshots", "SciPy's tapered, padded FFT", *seconds)


def _resampling(quick: bool) -> list[Row]:
    try:
        import soxr
    except ModuleNotFoundError:  # it comes with the bench extra
        return []
    blocks = np.random.default_rng(2).standard_normal((20, 2400, CHANNELS), np.float32)
    layout = Layout.plan((0, 500), 0.5, 0.05, None)
    low_pass = LowPass(48000, CHANNELS, layout.top_hz, 0)
    bands = SubBands(low_pass.chain, layout, layout.centres_hz)
    stream = soxr.ResampleStream(48000, 1000, CHANNELS, quality="HQ")
    seconds = median_seconds(
        lambda: [bands.push(low_pass.push(block, False), False) for _ in range(4) for block in blocks],
        lambda: [stream.resample_chunk(block) for _ in range(4) for block in blocks],
        rounds=1 if quick else 15,
    )
    return [_row("Resampling 1 s of 120 channels, 48 kHz to 0:500", "soxr HQ", *(s / 4 for s in seconds))]
