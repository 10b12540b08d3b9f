"""What a passage's figure shows, gathered from live or stored results."""

import math
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray, decibels
from hydrotone.stream.store.passages import Passage
from hydrotone.tools.results.base import Results
from hydrotone.tools.results.grams import paint, row_of

_ROWS, _COLUMNS = 120, 480  # no more than a picture has pixels, so that drawing drops no line
_MARGIN = 0.1  # of the passage's length, before and after it
_AROUND_PEAK_S = 5.0
_SHOWN = (("lofar", "fft"), ("rtfm",), ("demon",), ("bearings-broadband",))  # of each group, the first that has rows


class Picture(NamedTuple):
    gram: str
    title: str
    axis_name: str
    across: tuple[float, float]
    over_db: RealArray  # time by place, oldest first; NaN where nothing was analysed


class Spectrum(NamedTuple):
    frequency_hz: RealArray
    level_db: RealArray
    reference: str | None


class Gathered(NamedTuple):
    passage: Passage
    lines_hz: list[float]
    span_s: tuple[float, float]
    spectrum: Spectrum | None  # at the closest point
    pictures: list[Picture]


def gather(results: Results, passage: Passage) -> Gathered:
    margin_s = _MARGIN * (passage.end_s - passage.start_s) + 1
    start_s, end_s = np.clip([passage.start_s - margin_s, passage.end_s + margin_s], *results.extent_s).tolist()
    row_s = max(end_s - start_s, 1) / _ROWS
    rows = range(math.floor(start_s / row_s), row_of(end_s, row_s) + 1)
    groups = (
        (_picture(results, gram, passage, rows, row_s) for gram in grams if gram in results.grams) for grams in _SHOWN
    )
    pictures = [found for group in groups if (found := next(filter(None, group), None))]
    spectra = (_spectrum(results, gram, passage.peak_s) for gram in _SHOWN[0] if gram in results.grams)
    span_s = rows.start * row_s, rows.stop * row_s
    return Gathered(passage, results.vessel_lines(passage)[0], span_s, next(filter(None, spectra), None), pictures)


def _picture(results: Results, gram: str, passage: Passage, rows: range, row_s: float) -> Picture | None:
    info = results.grams[gram]
    across = info.axis.span
    batches = [batch for batch in results.rows(gram, rows.start * row_s, rows.stop * row_s, row_s) if len(batch.end_s)]
    codes = paint(batches, info.panel.scale, across, _COLUMNS, rows, row_s)[::-1]
    if not codes.any():
        return None
    over_db = np.where(codes, info.panel.scale.decode(codes), np.nan)
    if angle := results.notes(gram, passage.peak_s).get("axis"):
        return Picture(gram, "Beam power", f"{angle.capitalize()} (°)", across, over_db)
    return Picture(gram, info.panel.title, "Modulation (Hz)" if gram == "demon" else "Frequency (Hz)", across, over_db)


def _spectrum(results: Results, gram: str, time_s: float) -> Spectrum | None:
    start_s, end_s = time_s - _AROUND_PEAK_S, time_s + _AROUND_PEAK_S
    for batch in results.rows(gram, start_s, end_s, _AROUND_PEAK_S):
        if len(near := np.flatnonzero((batch.end_s > start_s) & (batch.start_s < end_s))):
            hz = batch.axis.places
            over_db = decibels(results.grams[gram].panel.scale.powers[batch.codes[near]].mean(axis=0))
            floor_db = batch.floor_at(near[len(near) // 2], hz)
            assert floor_db is not None
            return Spectrum(hz, over_db + floor_db, results.notes(gram, time_s).get("reference"))
    return None
