"""An RTFM picture under its mean spectrum, for a report."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hydrotone.algorithms.arrays import decibels
from hydrotone.stream.core.times import utc_text
from hydrotone.tools.export.rtfm_picture import Picture
from hydrotone.tools.report.drawing import time_unit

_COLUMNS = 2100  # fewer than the panel's pixels, so that drawing drops no line
_FAINTEST_DB = -6.0
_LEAST_RANGE_DB, _MOST_RANGE_DB = 18.0, 36.0


def draw(picture: Picture, title: str, start_utc: float | None, path: Path) -> None:
    rows_hz, seconds = picture.frequency_hz, picture.end_s - picture.start_s
    unit, unit_s = time_unit(seconds)
    origin = f"{picture.start_s:.1f} s" if start_utc is None else utc_text(start_utc)
    columns = min(_COLUMNS, len(rows_hz))
    image_db = decibels(np.maximum.reduceat(picture.image, np.arange(columns) * len(rows_hz) // columns, axis=1))
    image_db[~picture.heard] = np.nan
    half_row_hz = (rows_hz[1] - rows_hz[0]) / 2 if len(rows_hz) > 1 else 0.25
    band_hz = rows_hz[0] - half_row_hz, rows_hz[-1] + half_row_hz

    figure = Figure((13, 6.5), dpi=200)
    spectrum = figure.add_axes((0.06, 0.74, 0.86, 0.2))
    waterfall = figure.add_axes((0.06, 0.08, 0.86, 0.63), sharex=spectrum)
    mean_db = decibels(picture.image[picture.heard].mean(axis=0))
    spectrum.plot(rows_hz, mean_db, color="black", linewidth=0.5)
    spectrum.set(title=f"{title}: RTFM", ylabel="Mean (dB)", ylim=(-10, max(mean_db.max() + 3, 10)))
    spectrum.tick_params(labelbottom=False)
    extent = (*band_hz, 0, seconds / unit_s)
    image = waterfall.imshow(image_db, "Greys", aspect="auto", interpolation="nearest", origin="lower", extent=extent)
    range_db = np.clip(np.nanpercentile(image_db, 99.9) - _FAINTEST_DB, _LEAST_RANGE_DB, _MOST_RANGE_DB)
    image.set_clim(_FAINTEST_DB, _FAINTEST_DB + float(range_db))
    waterfall.set(xlabel="Frequency (Hz)", ylabel=f"Time ({unit}) from {origin}", xlim=band_hz, facecolor="lightblue")
    figure.colorbar(image, figure.add_axes((0.93, 0.08, 0.012, 0.63)), label="dB over the noise")
    figure.savefig(path)
