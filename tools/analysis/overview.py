"""overview.png: a run at a glance."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from hydrotone.algorithms.arrays import RealArray, decibels
from hydrotone.stream.core.times import duration_text, utc_text
from hydrotone.stream.store.passages import Passage
from hydrotone.stream.store.reader import Run, Store
from hydrotone.tools.report.drawing import time_unit
from hydrotone.tools.results.gaps import Gaps, told_gaps

_ROWS, _COLUMNS = 450, 440  # no more than the pixels of a panel, so that drawing drops no line
_RANGE_DB = (0, 25)
_KINDS = ("sbl", "fft", "lofar")
_LEFT, _ACROSS = 0.065, 0.87  # of the waterfalls together
_FOLDED_SHARE = 0.05  # of the analysed time: a longer gap is folded away
_MOST_LABELS = 14  # down the time axis


class Summary(NamedTuple):
    frequency_hz: RealArray
    mean_db: RealArray  # the level and the floor, averaged over time
    image_db: RealArray  # peaks over the floor, time by frequency; NaN where nothing was analysed
    reference: str


class TimeAxis:
    """From 0 at the run's start to 1 at its end, with the long gaps left out."""

    def __init__(self, store: Store, run: Run) -> None:
        gaps = Gaps(told_gaps(store, run.run))
        analysed_s = np.diff(gaps.fold([run.start_s, run.end_s]))[0]
        # With a duty cycle each gap is short, but together they would take most of the height.
        is_mostly_gaps = analysed_s < (run.end_s - run.start_s) / 2
        self.folded = gaps.longer_than(analysed_s * (1 / _ROWS / len(gaps) if is_mostly_gaps else _FOLDED_SHARE))
        self._span_s = self.folded.fold([run.start_s, run.end_s])

    def place(self, times_s: ArrayLike) -> RealArray:
        return np.asarray(np.interp(self.folded.fold(times_s), self._span_s, (0, 1)))

    def row(self, times_s: ArrayLike) -> list[int]:
        return list(np.minimum(self.place(times_s) * _ROWS, _ROWS - 1).astype(int))

    def ticks_s(self, unit_s: float) -> RealArray:
        """Round times or, with folds, the starts of some stretches."""
        if not len(self.folded):
            ticks_s = unit_s * np.asarray(MaxNLocator(9).tick_values(*self._span_s / unit_s))
            return np.asarray(ticks_s[(ticks_s >= self._span_s[0]) & (ticks_s <= self._span_s[1])])
        even_s = self.folded.unfold(np.linspace(self._span_s[0], self._span_s[1], _MOST_LABELS))
        starts_s = np.append(even_s[0], self.folded.ends_s)
        cells = (self.place(starts_s) * _MOST_LABELS).astype(int)
        starts_s = starts_s[np.unique(cells, return_index=True)[1]]
        is_clear = np.abs(self.place(even_s)[:, None] - self.place(starts_s)).min(axis=1) > 1 / _MOST_LABELS
        ticks_s = np.sort(np.append(starts_s, even_s[is_clear]))
        return np.asarray(ticks_s[np.diff(self.place(ticks_s), prepend=-1) > 0.3 / _MOST_LABELS])


def draw(store: Store, run: Run, path: Path) -> None:
    """The SBL, FFT and LOFAR waterfalls with the tracks, under their mean spectra, and the passages beside them."""
    axis, kinds = TimeAxis(store, run), [kind for kind in _KINDS if kind in store.kinds(run.run)]
    summaries = {kind: _summarize(store, run, kind, axis) for kind in kinds}
    band_hz = summaries["sbl"].frequency_hz[[0, -1]]
    dots = _dots(store, run, axis, *band_hz)
    folds = axis.place(axis.folded.ends_s if len(axis.folded) < _ROWS / 10 else [])

    # Placed by hand: an automatic layout would take longer than the analysis of a short clip.
    figure, step = Figure((17, 8), dpi=100), _ACROSS / len(kinds)
    for column, (kind, summary) in enumerate(summaries.items()):
        left, width = _LEFT + step * column, step - 0.025
        spectrum, waterfall = figure.add_axes((left, 0.72, width, 0.235)), figure.add_axes((left, 0.07, width, 0.6))
        _plot_spectrum(spectrum, summary)
        spectrum.set_title(f"{kind.upper()}: mean spectrum and waterfall{', tracks in red' * (kind != 'lofar')}", y=1)
        extent = (band_hz[0], band_hz[1], 0, 1)
        image = waterfall.imshow(
            summary.image_db, "Greys", aspect="auto", interpolation="nearest", origin="lower", extent=extent
        )
        image.set_clim(*_RANGE_DB)
        if kind != "lofar":  # where the faintest lines show, and dots would hide them
            waterfall.plot(*dots, "ro", markersize=2.2, markeredgewidth=0, scalex=False, scaley=False)
        waterfall.hlines(folds, *band_hz, color="tab:blue", linewidth=1)
        waterfall.set(xlabel="Frequency (Hz)", facecolor="lightblue", yticks=[])
        if column == 0:
            spectrum.set_ylabel(f"Level (dB re {summary.reference})")
            _label_time(waterfall, run, axis)
            figure.colorbar(image, figure.add_axes((0.955, 0.07, 0.01, 0.6)), label="dB over the noise floor")
    _plot_passages(figure.add_axes((0.915, 0.07, 0.032, 0.6)), store.passages(run.run), axis)
    figure.savefig(path, pil_kwargs={"compress_level": 1})


def _label_time(axes: Axes, run: Run, axis: TimeAxis) -> None:
    unit, unit_s = time_unit(run.end_s)
    origin = "" if run.start_utc is None else f" from {utc_text(run.start_utc - run.start_s, milliseconds=True)}"
    missed = duration_text(float((axis.folded.ends_s - axis.folded.starts_s).sum()))
    folds = f"\nGaps folded away: {len(axis.folded)}, lasting {missed}" * bool(len(axis.folded))
    ticks_s = axis.ticks_s(unit_s)
    values, firsts = np.unique((ticks_s / unit_s).round(2), return_index=True)  # a short stretch would repeat one
    axes.set_yticks(axis.place(ticks_s[firsts]), [f"{value:g}" for value in values])
    axes.set_ylabel(f"Time ({unit}){origin}{folds}")


def _plot_spectrum(axes: Axes, summary: Summary) -> None:
    level_db, floor_db = summary.mean_db
    axes.plot(summary.frequency_hz, level_db, linewidth=0.7, label="level")
    axes.plot(summary.frequency_hz, floor_db, linewidth=0.7, label="noise floor")
    axes.set(xlim=summary.frequency_hz[[0, -1]], ylim=(np.percentile(floor_db, 2) - 15, summary.mean_db.max() + 5))
    axes.legend(loc="upper right", ncols=2, fontsize="small")


def _plot_passages(axes: Axes, passages: list[Passage], axis: TimeAxis) -> None:
    """Side by side where they overlap, and numbered at their closest points if there is room."""
    ends_s: list[float] = []
    lanes = []
    for passage in passages:
        lanes.append(next((lane for lane, end_s in enumerate(ends_s) if end_s <= passage.start_s), len(ends_s)))
        ends_s[lanes[-1] : lanes[-1] + 1] = [passage.end_s]
    starts, ends, peaks = axis.place(np.reshape([(p.start_s, p.end_s, p.peak_s) for p in passages], (-1, 3))).T
    axes.vlines(
        lanes,
        starts,
        np.maximum(ends, starts + 1 / _ROWS),
        color="tab:green",
        linewidth=30 / max(len(ends_s), 2),
        alpha=0.6,
    )
    if len(passages) <= 2 * _MOST_LABELS:
        for passage, lane, peak in zip(passages, lanes, peaks, strict=True):
            axes.text(lane, peak, str(passage.vessel), ha="center", va="center", fontsize="small")
    axes.set(xlim=(-0.5, max(len(ends_s), 1) - 0.5), ylim=(0, 1), xticks=[], yticks=[])
    axes.set_title("Vessels", y=1, fontsize="small")


def _dots(store: Store, run: Run, axis: TimeAxis, low_hz: float, high_hz: float) -> tuple[RealArray, RealArray]:
    """Hz and places: few enough to leave the lines visible, and on a grid, so that memory has a bound."""
    hit = np.zeros((2 * _COLUMNS + 1, _ROWS), bool)
    step_hz = (high_hz - low_hz) / (2 * _COLUMNS)
    shown_s = np.diff(axis.folded.fold([run.start_s, run.end_s]))[0]
    periods = round(_ROWS / 6 * (run.end_s - run.start_s) / shown_s)
    for row in store.detections(run.run, max_rows=periods):
        hit[min(max(round((row.frequency_hz - low_hz) / step_hz), 0), 2 * _COLUMNS), axis.row([row.end_s])] = True
    columns, rows = hit.nonzero()
    return low_hz + columns * step_hz, (rows + 0.5) / _ROWS


def _summarize(store: Store, run: Run, kind: str, axis: TimeAxis) -> Summary:
    image_db = np.full((_ROWS, _COLUMNS), np.nan, np.float32)
    energy, seconds, reached_s = np.zeros(()), 0.0, run.start_s
    for row in store.rows(run.run, kind):
        level_db, floor_db = row.levels_db
        peaks_db = np.maximum.reduceat(level_db - floor_db, np.arange(_COLUMNS) * len(level_db) // _COLUMNS)
        span_s = max(row.start_s, reached_s), row.end_s
        first, last = axis.row(span_s)
        covered = image_db[first : last + 1]
        np.fmax(covered, peaks_db, out=covered)
        weight_s, reached_s = max(span_s[1] - span_s[0], 1e-3), row.end_s
        energy, seconds = energy + weight_s * 10 ** (row.levels_db / 10), seconds + weight_s
    return Summary(row.axis(), decibels(energy / seconds), image_db, row.details["reference"])
