"""The pixels that a page asks for, and the value under its cursor."""

from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import IntArray, decibels
from hydrotone.tools.display.questions import Area, FanPixels, Pixels, Probe
from hydrotone.tools.results import fans
from hydrotone.tools.results.base import GramInfo, Results
from hydrotone.tools.results.grams import Rows, Scale, paint, row_of

_SOURCES_APART_S = 5.0  # one source's newest row may still be on its way when another's has come


def beam_of(info: GramInfo, area: Area) -> int:
    return fans.nearest(info.fan, area.beam) if info.fan else int(area.beam)


def waterfall(results: Results, gram: str, pixels: Pixels, end_s: float) -> dict[str, Any] | None:
    """The rows that the page lacks, if any, and the noise floor under the newest."""
    info, row_s, top = results.grams[gram], pixels.row_s, row_of(end_s, pixels.row_s)
    is_of_a_source = bool(pixels.beam) and not info.fan
    held_s = min(info.newest_s - _SOURCES_APART_S * is_of_a_source, (top + 1) * row_s)
    bottom = top + 1 - pixels.rows
    if pixels.held_s is not None:
        if held_s <= pixels.held_s:
            return None
        bottom = max(bottom, row_of(pixels.held_s, row_s))
    found = results.rows(gram, bottom * row_s, (top + 1) * row_s, row_s, beam_of(info, pixels))
    batches = [batch for batch in found if len(batch.end_s)]
    image = paint(batches, info.panel.scale, (pixels.low, pixels.high), pixels.columns, range(bottom, top + 1), row_s)
    middles = pixels.low + (np.arange(pixels.columns) + 0.5) * (pixels.high - pixels.low) / pixels.columns
    floor_db = batches[-1].floor_at(-1, middles) if batches else None
    return {
        "top": top,
        "held_s": held_s,
        "codes": image.tobytes(),
        "floor_db": None if floor_db is None else floor_db.round(1).tolist(),
    }


def fan(results: Results, pixels: FanPixels, time_s: float) -> dict[str, Any] | None:
    """A row of pixels for each direction, from the last to the first."""
    rows = results.fan_at(pixels.gram, time_s) if results.grams[pixels.gram].fan else None
    if rows is None:
        return None
    starts, stop = rows.axis.edges(pixels.low, pixels.high, pixels.columns)
    codes = np.maximum.reduceat(rows.codes[::-1, :stop], starts, axis=1)
    return pixels.model_dump() | {"codes": codes.tobytes(), "end_s": rows.end_s[0]}


def probe(results: Results, probe: Probe) -> dict[str, Any] | None:
    """The strongest point near the cursor, at the data's own resolution."""
    info, start_s = results.grams[probe.gram], row_of(probe.time_s, probe.row_s) * probe.row_s
    found = results.rows(probe.gram, start_s, start_s + probe.row_s, probe.row_s, beam_of(info, probe))
    for batch in reversed(list(found)):
        rows = np.flatnonzero((batch.end_s > start_s) & (batch.start_s < start_s + probe.row_s))
        if len(rows):
            return _peak(batch, rows, probe, info.panel.scale)
    return None


def _peak(batch: Rows, rows: IntArray, probe: Probe, scale: Scale) -> dict[str, Any]:
    (first,), stop = batch.axis.edges(probe.low, probe.high, 1)
    over_db = decibels(scale.powers[batch.codes[rows, first:stop]].mean(axis=0))
    place = batch.axis.first + batch.axis.step * (first + over_db.argmax())
    floor_db = batch.floor_at(rows[-1], place)
    level_db = None if floor_db is None else float(floor_db + over_db.max())
    return {"place": float(place), "over_db": float(over_db.max()), "level_db": level_db}
