"""The charts of a deployment. Those with time across have it at the same place, so that they can be read together."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import FuncFormatter, MaxNLocator

from hydrotone.algorithms.arrays import RealArray, decibels
from hydrotone.stream.core.times import utc_moment
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.tools.report.deployment import (
    PERCENTILES,
    BandLevels,
    Deployment,
    Spectrogram,
    binned_db,
    deployments,
    percentiles_db,
)
from hydrotone.tools.report.drawing import DAY_S, NO_AUDIO, as_time_axis, data_url, level_unit, picture

_LEFT, _WIDTH = 0.07, 0.83  # of the time axis, as shares of a chart
_INCHES = (11.0, 4.2)
_SHIPPING_HZ = (63, 125)  # the bands by which shipping noise is commonly reported
_VESSEL, _LEVEL = "#2e9e63", "#2b8fd6"
_PAGE_SAMPLES = 4  # of the spectrogram's rows in each bin: few, since a reader is waiting


class Chart(NamedTuple):
    title: str
    caption: str
    image: str  # a data URL
    has_time_across: bool = False


def charts(deployment: Deployment, samples: int, dark: bool = False) -> Iterator[Chart]:
    def drawn(plot: Callable[..., None], *values: object) -> str:
        return data_url(picture(lambda figure: plot(figure, deployment, *values), _INCHES, dark))

    edges_s = deployment.edges_s()
    if spectrogram := deployment.spectrogram(edges_s, samples):
        caption = (
            f"The mean power density of up to {samples} stored FFT rows in each {_step(edges_s)}, with clicks limited. "
            "Grey has no audio. The strip gives the share of the time that was analysed, and the passages in green."
        )
        yield Chart("Long-term spectrogram", caption, drawn(_plot_spectrogram, edges_s, spectrogram), True)
    if levels := deployment.band_levels:
        edges_s = deployment.edges_s(least_s=60)
        caption = (
            f"Decidecade bands of the whole input, as the mean square over each {_step(edges_s)}. Grey has no audio."
        )
        yield Chart("Band levels", caption, drawn(_plot_band_levels, edges_s, levels), True)
        caption = f"Of the levels of {len(levels.time_s):,} minutes. The 95th percentile is exceeded in 5 % of them."
        yield Chart("Level percentiles", caption, drawn(_plot_percentiles, levels))
    hours = "Hours are UTC." if deployment.has_utc else "Hours and days count from the first sample."
    caption = (
        "The share of the analysed time in which a vessel was present, without passages that are marked wrong. "
        f"Grey has no audio. {hours}"
    )
    yield Chart("Vessel presence", caption, drawn(_plot_presence))


def charts_for_the_page(folder: Path, run: str) -> list[dict[str, Any]]:
    """Those of the run's deployment. `runs` says where each run lies across a chart, as shares of its width."""
    deployment = next(each for each in deployments(SampledStore(folder)) if any(run == p.run.run for p in each.runs))
    across = partial(np.interp, xp=deployment.span_s, fp=(_LEFT, _LEFT + _WIDTH))
    runs = [
        {
            "run": each.run.run,
            "span_s": each.results.extent_s,
            "across": across(np.add(each.results.extent_s, each.offset_s)).tolist(),
        }
        for each in deployment.runs
    ]
    found = charts(deployment, _PAGE_SAMPLES, dark=True)
    return [chart._asdict() | {"runs": runs * chart.has_time_across} for chart in found]


def _step(edges_s: RealArray) -> str:
    seconds = edges_s[1] - edges_s[0]
    return next(f"{seconds / size:g} {unit}" for size, unit in ((3600, "h"), (60, "min"), (1, "s")) if seconds >= size)


def _time_axes(figure: Figure, deployment: Deployment, bottom: float, height: float, labelled: bool) -> Axes:
    axes = figure.add_axes((_LEFT, bottom, _WIDTH, height), xlim=np.divide(deployment.span_s, DAY_S))
    as_time_axis(axes.xaxis, deployment.has_utc)
    axes.tick_params(labelbottom=labelled)
    if labelled:
        axes.set_xlabel(f"UTC, from {utc_moment(deployment.span_s[0]):%Y-%m-%d}" if deployment.has_utc else "Elapsed")
    return axes


def _heat(axes: Axes, edges_s: RealArray, values_db: RealArray, up: tuple[float, float], unit: str) -> None:
    low_db, high_db = np.nanpercentile(values_db, [1, 99.9])
    limits = axes.get_xlim()
    image = axes.imshow(
        values_db.T, "viridis", vmin=low_db, vmax=high_db, extent=(edges_s[0] / DAY_S, edges_s[-1] / DAY_S, *up)
    )
    axes.set(facecolor=NO_AUDIO, xlim=limits)
    _colour_bar(axes, image, unit)


def _colour_bar(axes: Axes, image: AxesImage, unit: str) -> None:
    place, figure = axes.get_position(), axes.figure
    figure.colorbar(image, figure.add_axes((0.915, place.y0, 0.012, place.height)), label=unit)


def _plot_spectrogram(figure: Figure, deployment: Deployment, edges_s: RealArray, spectrogram: Spectrogram) -> None:
    axes = _time_axes(figure, deployment, 0.12, 0.73, labelled=True)
    unit = level_unit(deployment.reference)
    density_unit = f"{unit}²/Hz" if "Pa" in unit else f"{unit} in 1 Hz"
    _heat(axes, edges_s, spectrogram.density_db, spectrogram.band_hz, density_unit)
    axes.set_ylabel("Frequency (Hz)")
    strip = _time_axes(figure, deployment, 0.875, 0.105, labelled=False)
    effort = deployment.effort(edges_s)
    strip.stairs(effort / effort.max(), edges_s / DAY_S, fill=True, color=_LEVEL, alpha=0.6)
    spans = [
        ((each.offset_s + passage.start_s) / DAY_S, (passage.end_s - passage.start_s) / DAY_S)
        for each in deployment.runs
        for passage in each.results.vessels()
        if passage.mark != "wrong"
    ]
    strip.broken_barh(spans, (1.1, 0.3), color=_VESSEL, linewidth=0.5)
    strip.set(ylim=(0, 1.45), yticks=[1], yticklabels=[f"{100 * effort.max():.3g} %"])


def _plot_band_levels(figure: Figure, deployment: Deployment, edges_s: RealArray, levels: BandLevels) -> None:
    level_db, unit = binned_db(levels, edges_s), level_unit(deployment.reference)
    axes = _time_axes(figure, deployment, 0.47, 0.51, labelled=False)
    _heat(axes, edges_s, level_db, (-0.5, len(levels.centre_hz) - 0.5), unit)
    every = 1 + len(levels.centre_hz) // 10
    axes.set_yticks(range(0, len(levels.centre_hz), every), [f"{hz:g}" for hz in levels.centre_hz[::every]])
    axes.set_ylabel("Band (Hz)")
    axes = _time_axes(figure, deployment, 0.12, 0.32, labelled=True)
    whole_db = np.where(np.isnan(level_db).all(axis=1), np.nan, decibels(np.nansum(10 ** (level_db / 10), axis=1)))
    curves = {f"{hz} Hz": level_db[:, levels.centre_hz.index(hz)] for hz in _SHIPPING_HZ if hz in levels.centre_hz}
    for name, curve_db in ({"All bands": whole_db} | curves).items():
        axes.stairs(curve_db, edges_s / DAY_S, baseline=None, label=name, linewidth=0.8)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, handlelength=1)
    axes.set_ylabel(unit)
    axes.grid()


def _plot_percentiles(figure: Figure, deployment: Deployment, levels: BandLevels) -> None:
    axes = figure.add_axes((_LEFT, 0.12, _WIDTH, 0.86), xscale="log")
    lowest, low, median, high, highest, mean = percentiles_db(levels)
    hz, names = levels.centre_hz, PERCENTILES
    axes.fill_between(hz, lowest, highest, color=_LEVEL, alpha=0.2, linewidth=0, label=f"{names[0]} to {names[4]} %")
    axes.fill_between(hz, low, high, color=_LEVEL, alpha=0.4, linewidth=0, label=f"{names[1]} to {names[3]} %")
    axes.plot(hz, median, color=_LEVEL, marker=".", label="Median")
    axes.plot(hz, mean, color="#e8912d", linestyle="--", label="Mean square")
    axes.set(xlabel="Band centre (Hz)", ylabel=f"Band level ({level_unit(deployment.reference)})")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.grid(which="both")
    axes.legend()


def _plot_presence(figure: Figure, deployment: Deployment) -> None:
    first_day, analysed_s, vessel_s, _ = deployment.presence
    days = np.arange(len(analysed_s))

    def share(axis: int | tuple[()]) -> RealArray:
        effort_s = analysed_s.sum(axis=axis)
        return np.where(effort_s > 0, 100 * vessel_s.sum(axis=axis) / effort_s.clip(1e-9), np.nan)

    def day_name(day: float, _: object) -> str:
        return f"{utc_moment((first_day + day) * DAY_S):%d %b}" if deployment.has_utc else f"Day {day + 1:.0f}"

    grid = figure.add_axes((_LEFT, 0.09, 0.72, 0.64), facecolor=NO_AUDIO, ylabel="Hour", yticks=range(0, 25, 6))
    image = grid.imshow(share(()).T, "YlGn", vmin=0, vmax=100, extent=(-0.5, len(days) - 0.5, 0, 24))
    grid.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    grid.xaxis.set_major_formatter(FuncFormatter(day_name))
    _colour_bar(grid, image, "% of the analysed time")
    by_day = figure.add_axes((_LEFT, 0.76, 0.72, 0.21), sharex=grid, ylabel="% by day")
    by_hour = figure.add_axes((0.805, 0.09, 0.095, 0.64), sharey=grid, title="% by hour")
    _plot_shares(by_day, share(1), np.arange(len(days) + 1) - 0.5, "vertical")
    _plot_shares(by_hour, share(0), np.arange(25.0), "horizontal")
    by_day.tick_params(labelbottom=False)
    by_hour.tick_params(labelleft=False)
    grid.set(xlim=(-0.5, len(days) - 0.5), ylim=(0, 24))


def _plot_shares(axes: Axes, shares: RealArray, edges: RealArray, way: Literal["vertical", "horizontal"]) -> None:
    axes.stairs(np.nan_to_num(shares), edges, orientation=way, fill=True, color=_VESSEL)
    axes.stairs(np.isnan(shares) * max(np.nanmax(shares), 1), edges, orientation=way, fill=True, color=NO_AUDIO)
