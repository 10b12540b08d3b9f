"""The runs of one instrument on one line of time, and their long-term figures as arrays."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray, decibels
from hydrotone.stream.store.reader import Run
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.stream.store.waterfalls import Row
from hydrotone.tools.report.drawing import DAY_S
from hydrotone.tools.results.gaps import Gaps
from hydrotone.tools.results.stored import StoredResults

HOUR_S = 3600
PERCENTILES = (5, 25, 50, 75, 95)

_BIN_STEPS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1200, 1800, *(HOUR_S * hours for hours in (1, 2, 3, 6, 12, 24)))
_MOST_BINS, _MOST_POINTS = 900, 400  # no more than a chart has pixels
_CYCLES = 24  # from this many gaps on, they are taken for a duty cycle
_ROWS_AT_ONCE = 500
_NOISE_CELLS = 1.5  # the noise bandwidth of the FFT's taper


class Placed(NamedTuple):
    run: Run
    results: StoredResults
    offset_s: float  # from the run's seconds to the deployment's


class Spectrogram(NamedTuple):
    band_hz: tuple[float, float]
    density_db: RealArray  # bins by frequency; NaN where there is no audio


class BandLevels(NamedTuple):
    centre_hz: list[float]
    time_s: RealArray  # the middle of each minute
    audio_s: RealArray
    level_db: RealArray  # minutes by bands; NaN where the audio was too short


class Presence(NamedTuple):
    """Days by the 24 hours."""

    first_day: int
    analysed_s: RealArray
    vessel_s: RealArray
    passages: RealArray


def deployments(store: SampledStore) -> list["Deployment"]:
    """Runs belong together if they have one stream's name, the same spectra, and all have UTC or none has."""
    groups = defaultdict(list)
    for run in store.runs():
        if "file" in run.settings:  # the clips of --each are no one record in time
            run = run._replace(stream="Clips", start_utc=None, end_utc=None)
        row = store.last_row(run.run, "fft")
        grid, reference = (row.grid, row.details["reference"]) if row else (None, None)
        groups[run.stream, run.end_utc is None, grid, reference].append(run)
    return [Deployment(store, runs, reference) for (*_, reference), runs in groups.items()]


class Deployment:
    """Its times are Unix times. Runs without UTC lie end to end instead, in seconds from the first one's start."""

    def __init__(self, store: SampledStore, runs: list[Run], reference: str | None) -> None:
        self.name, self.reference, self.has_utc = runs[0].stream, reference, runs[0].end_utc is not None
        laid_s = accumulate((run.end_s for run in runs), initial=0.0)
        offsets_s = [
            before_s if run.end_utc is None else run.end_utc - run.end_s
            for run, before_s in zip(runs, laid_s, strict=False)
        ]
        self.runs = [Placed(run, StoredResults(store, run), s) for run, s in zip(runs, offsets_s, strict=True)]
        self._store = store
        heard = Gaps(span for each in self.runs for span in _heard(each))  # joins them, as it does gaps
        self.span_s = float(heard.starts_s[0]), float(heard.ends_s[-1])
        self.gaps = Gaps(zip(heard.ends_s[:-1].tolist(), heard.starts_s[1:].tolist(), strict=True))
        self.analysed_s = float(np.diff(self.gaps.fold(self.span_s))[0])

    def edges_s(self, least_s: float = 0.0) -> RealArray:
        """Of bins that are round on the clock. With a duty cycle each holds a whole cycle, so that none is empty."""
        start_s, end_s = self.span_s
        cycle_s = 0.99 * np.median(np.diff(self.gaps.starts_s)) if len(self.gaps) >= _CYCLES else 0
        least_s = max(least_s, cycle_s, (end_s - start_s) / _MOST_BINS)
        whole_days_s = DAY_S * math.ceil(least_s / DAY_S)
        bin_s = next((step for step in _BIN_STEPS_S if step >= least_s), whole_days_s)
        return np.arange(math.floor(start_s / bin_s), math.ceil(end_s / bin_s) + 1) * float(bin_s)

    def effort(self, edges_s: RealArray) -> RealArray:
        """The share of each bin that was analysed."""
        return np.asarray(np.diff(self.gaps.fold(np.clip(edges_s, *self.span_s))) / np.diff(edges_s))

    def spectrogram(self, edges_s: RealArray, samples: int) -> Spectrogram | None:
        """The mean power density of up to `samples` stored FFT rows in each bin, spread evenly over its audio."""
        total, counts, row = np.zeros((len(edges_s) - 1, _MOST_POINTS)), np.zeros(len(edges_s) - 1), None
        for placed in self.runs:
            window_s = placed.run.settings["window"]
            for row in self._sampled(placed, edges_s, samples):
                bins = _bins_of(row, window_s, edges_s, placed.offset_s)
                total[bins] += _coarse_power(row) * window_s / _NOISE_CELLS
                counts[bins] += 1
        if row is None:
            return None
        has_audio = counts * self.effort(edges_s) > 0
        density_db = np.where(has_audio[:, None], decibels(total / counts.clip(1)[:, None]), np.nan)
        return Spectrogram((row.grid[0], float(row.axis()[-1])), density_db)

    @cached_property
    def band_levels(self) -> BandLevels | None:
        minutes = [(each.offset_s, row) for each in self.runs for row in self._store.table(each.run.run, "levels")]
        names = sorted({name for _, row in minutes for name in row if name.startswith("TOL_")}, key=_centre_hz)
        if not names:
            return None
        time_s = np.array([offset_s + (row["start_s"] + row["end_s"]) / 2 for offset_s, row in minutes])
        level_db = np.array([[row.get(name) for name in names] for _, row in minutes], float)
        return BandLevels(
            list(map(_centre_hz, names)), time_s, np.array([row["audio_s"] for _, row in minutes]), level_db
        )

    @cached_property
    def presence(self) -> Presence:
        first_day, last_day = (math.floor(time_s / DAY_S) for time_s in np.add(self.span_s, (0, -1e-3)))
        totals = np.zeros((3, 24 * (last_day - first_day + 1)))
        for placed in self.runs:
            for hour in self._store.presence(placed.run.run):
                start_s = hour.start_utc if self.has_utc else None
                if start_s is None:
                    start_s = max(hour.start_s, 0) + placed.offset_s
                index = min(max(math.floor(start_s / HOUR_S) - 24 * first_day, 0), totals.shape[1] - 1)
                totals[:, index] += hour.analysed_s, hour.vessel_s, hour.passages
        return Presence(first_day, *totals.reshape(3, -1, 24))

    def _sampled(self, placed: Placed, edges_s: RealArray, samples: int) -> Iterator[Row]:
        gaps = placed.results.gaps
        folded_s = np.unique(gaps.fold(np.clip(edges_s - placed.offset_s, *placed.results.extent_s)))
        times_s = gaps.unfold((folded_s[:-1, None] + np.diff(folded_s)[:, None] * np.arange(samples) / samples).ravel())
        reached_s = -math.inf
        for first, stop in pairwise(range(0, len(times_s) + _ROWS_AT_ONCE, _ROWS_AT_ONCE)):
            for row in self._store.rows_at(placed.run.run, "fft", times_s[first:stop].tolist()):
                if row.slot_s > reached_s:
                    reached_s = row.slot_s
                    yield row


def binned_db(levels: BandLevels, edges_s: RealArray) -> RealArray:
    """The mean power of the minutes in each bin, as bins by bands. NaN where there is none."""
    bins = (np.searchsorted(edges_s, levels.time_s) - 1).clip(0, len(edges_s) - 2)
    weights = np.isfinite(levels.level_db) * levels.audio_s[:, None]
    energy, seconds = np.zeros((2, len(edges_s) - 1, len(levels.centre_hz)))
    np.add.at(energy, bins, weights * np.nan_to_num(10 ** (levels.level_db / 10)))
    np.add.at(seconds, bins, weights)
    return np.where(seconds > 0, decibels(energy / np.where(seconds > 0, seconds, 1)), np.nan)


def percentiles_db(levels: BandLevels) -> RealArray:
    """PERCENTILES of the minutes' levels and then their mean power, by bands."""
    heard = np.isfinite(levels.level_db).any(axis=0)
    found = np.full((len(PERCENTILES), len(levels.centre_hz)), np.nan)
    found[:, heard] = np.nanpercentile(levels.level_db[:, heard], PERCENTILES, axis=0)
    return np.vstack([found, binned_db(levels, np.array([-np.inf, np.inf]))])


def _coarse_power(row: Row) -> RealArray:
    """The mean power in each of `_MOST_POINTS` bands."""
    level_db = row.levels_db[0]
    starts = np.arange(_MOST_POINTS) * len(level_db) // _MOST_POINTS
    return np.asarray(np.add.reduceat(10 ** (level_db / 10), starts) / np.diff(starts, append=len(level_db)).clip(1))


def _bins_of(row: Row, window_s: float, edges_s: RealArray, offset_s: float) -> slice:
    """Rows overlap by a window, so only the middle of that counts."""
    half_s = min(window_s, row.end_s - row.start_s - 1e-3) / 2
    first, last = np.searchsorted(edges_s, np.add([row.start_s + half_s, row.end_s - half_s], offset_s)) - 1
    return slice(max(first, 0), last + 1)


def _heard(placed: Placed) -> list[tuple[float, float]]:
    (start_s, end_s), gaps = placed.results.extent_s, placed.results.gaps
    edges_s = [start_s, *(edge_s for gap in gaps.between(start_s, end_s) for edge_s in gap), max(end_s, start_s + 1e-3)]
    return [(a + placed.offset_s, b + placed.offset_s) for a, b in zip(edges_s[::2], edges_s[1::2], strict=True)]


def _centre_hz(column: str) -> float:
    return float(column.removeprefix("TOL_"))
