"""The figure of one passage: its spectrum at the closest point, and its waterfalls."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hydrotone.tools.report.drawing import DAY_S, NO_AUDIO, as_time_axis, level_unit, picture
from hydrotone.tools.report.passage_data import Gathered, Picture, Spectrum

_MARK = "#2bb8e6"
_CELL_INCHES = (5.4, 1.95)
_LEAST_RANGE_DB = {"bearings-broadband": 3.0}  # from dark to bright; for the others it is _USUAL_RANGE_DB
_USUAL_RANGE_DB = 12.0


def draw_passage(gathered: Gathered, on_a_card: bool = False) -> bytes:
    """A WebP file: one dark column for a card, or two light ones for a report."""
    cells = len(gathered.pictures) + bool(gathered.spectrum)
    columns = 1 if on_a_card else 2
    rows = max(-(-cells // columns), 1)

    def draw(figure: Figure) -> None:
        # Placed by hand: an automatic layout would take longer than the drawing.
        places = [
            ((cell // rows + 0.135) / columns, (rows - cell % rows - 0.79) / rows, 0.825 / columns, 0.67 / rows)
            for cell in range(cells)
        ]
        axes = map(figure.add_axes, places)
        if gathered.spectrum:
            _plot_spectrum(next(axes), gathered.spectrum, gathered.lines_hz)
        for each in gathered.pictures:
            _plot_waterfall(next(axes), each, gathered)

    return picture(draw, (columns * _CELL_INCHES[0], rows * _CELL_INCHES[1]), dark=on_a_card)


def _plot_spectrum(axes: Axes, spectrum: Spectrum, lines_hz: list[float]) -> None:
    hz, level_db, reference = spectrum
    axes.plot(hz, level_db, color="#e8912d", linewidth=0.6)
    for line_hz in lines_hz:
        axes.axvline(line_hz, 0.92, 1, color=_MARK, linewidth=1)
    limits_db = np.percentile(level_db, 2) - 3, level_db.max() + 6
    axes.set(xlim=hz[[0, -1]], ylim=limits_db, ylabel=level_unit(reference), xlabel="Frequency (Hz)")
    axes.set_title("Spectrum at the closest point, with the vessel's lines", y=1)


def _plot_waterfall(axes: Axes, shown: Picture, gathered: Gathered) -> None:
    passage = gathered.passage
    offset_s = 0.0 if passage.peak_utc is None else passage.peak_utc - passage.peak_s
    times_s = np.array([*gathered.span_s, passage.start_s, passage.end_s, passage.peak_s])
    start, end, *own, peak = (times_s + offset_s) / DAY_S
    dark_db, bright_db = np.nanpercentile(shown.over_db, [30, 99.8])
    dark_db = max(dark_db, -6)
    bright_db = max(bright_db, dark_db + _LEAST_RANGE_DB.get(shown.gram, _USUAL_RANGE_DB))
    axes.imshow(shown.over_db, "inferno", vmin=dark_db, vmax=bright_db, extent=(*shown.across, start, end))
    axes.axhline(peak, color=_MARK, linewidth=0.8, linestyle=(0, (4, 6)))
    axes.plot([shown.across[1]] * 2, own, color=_MARK, linewidth=3, clip_on=False, solid_capstyle="butt")
    axes.set(xlim=shown.across, ylim=(start, end), xlabel=shown.axis_name, facecolor=NO_AUDIO)
    axes.set_title(f"{shown.title}: {dark_db:z.0f} to {bright_db:z.0f} dB over the background", y=1)
    as_time_axis(axes.yaxis, passage.peak_utc is not None, most_ticks=7)
