"""An RTFM frame against the paper's chain in NumPy and SciPy, the fast LTSA against the exact, and the waterfall."""

from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from hydrotone.algorithms import rtfm
from hydrotone.algorithms.arrays import RealArray
from hydrotone.tools.bench.parts import rtfm_baseline as baseline
from hydrotone.tools.bench.parts import rtfm_cases as cases
from hydrotone.tools.bench.parts.harness import Table, median_seconds


def run(out: Path, quick: bool) -> list[Table]:
    rng = np.random.default_rng(cases.SEED)
    noisy = [cases.with_noise(cases.harmonics(rng), -10, rng) for _ in range(1 if quick else 60)]
    inputs = {"Synthetic": noisy, "Recordings": cases.excerpts(cases.recordings(cases.LIVE_RATE), 1 if quick else 20)}
    with threadpool_limits(1):
        return [_speed(noisy[:5], rounds=1 if quick else 5), _agreement(inputs), _waterfalls(5 if quick else 60)]


def _speed(signals: list[RealArray], rounds: int) -> Table:
    methods = {
        "NumPy and SciPy: 100 iterations, exact LTSA": baseline.image,
        "Hydrotone, paper": partial(rtfm.signature, rate=cases.RATE, q=4, variant="paper"),
        "Hydrotone, guided": partial(rtfm.signature, rate=cases.RATE),
    }
    jobs = [partial(lambda method: [method(x) for x in signals], method) for method in methods.values()]
    seconds = median_seconds(*jobs, rounds=rounds)
    return Table(
        f"RTFM: one frame of {cases.LENGTH} samples, one thread",
        ["Chain", "ms", "Times faster"],
        [[name, 1e3 * s / len(signals), seconds[0] / s] for name, s in zip(methods, seconds, strict=True)],
    )


def _waterfalls(seconds: int) -> Table:
    rows: list[list[str | float]] = []
    for width_hz, resolution_hz in (1000, 0.5), (1000, 0.1), (1000, 2.0), (1000, 10.0), (100, 0.5), (20_000, 0.5):
        rate = round(2.5 * width_hz)
        audio = np.random.default_rng(cases.SEED).standard_normal(seconds * rate) + np.cos(np.arange(seconds * rate))
        job = partial(_run_through, np.array_split(audio, 20 * seconds), rate, width_hz, resolution_hz)
        rows.append([width_hz, resolution_hz, 1e3 * median_seconds(job, rounds=1 + seconds // 20)[0] / seconds])
    return Table("RTFM: the waterfall, one thread", ["Band, Hz", "Rows, Hz", "ms for a second of audio"], rows)


def _run_through(strides: list[RealArray], rate: int, width_hz: float, resolution_hz: float) -> None:
    waterfall = rtfm.Waterfall(rate, (0, width_hz), resolution_hz=resolution_hz)
    for stride in strides:
        waterfall.push(stride)


def _agreement(inputs: dict[str, list[RealArray]]) -> Table:
    rows: list[list[str | float]] = []
    for name, signals in inputs.items():
        for variant in ("paper", "guided") if signals else ():
            image = partial(rtfm.signature, rate=cases.RATE, variant=variant)
            scores = [cases.correlation(image(x).image, image(x, exact=True).image) for x in signals]
            rows.append([name, variant, len(scores), *(f"{score:.4f}" for score in np.percentile(scores, [50, 5, 0]))])
    return Table(
        "RTFM: correlation of the image by fast LTSA with that by exact LTSA",
        ["Input", "Variant", "Frames", "Median", "5th percentile", "Lowest"],
        rows,
    )
