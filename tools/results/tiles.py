"""A stored waterfall in tiles of a fixed number of rows on screen. Those that were used last are kept."""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.stream.store.waterfalls import Row
from hydrotone.tools.results import fans
from hydrotone.tools.results.grams import FLOOR_EVERY, Axis, Records
from hydrotone.tools.results.panels import FLOOR, Panel

MOST_BYTES = 100_000_000  # a tall page of every panel takes about half of this at the default band
_MOST_TILES = 128
_TILE_ROWS = 32
_SAMPLES_A_ROW = 4  # a row on screen is the mean of at most this many stored rows

_kept: dict[Hashable, Records] = {}  # the last used last


def tiles(
    store: SampledStore, run: str, panel: Panel, beam: int, span_s: tuple[float, float], row_s: float
) -> Iterator[Records]:
    """Those of the span that have rows, in order. Neighbours may share a row."""
    tile_s = _TILE_ROWS * row_s
    for number in range(math.floor(span_s[0] / tile_s), math.floor(span_s[1] / tile_s) + 1):
        # With the stamps of its files, so that it is read again when they have changed.
        key = store, run, panel, beam, row_s, number, store.stamps(run, number * tile_s, (number + 1) * tile_s)
        if key in _kept:
            tile = _kept[key] = _kept.pop(key)
        else:
            tile = _kept[key] = _read(store, run, panel, beam, row_s, number)
            while len(_kept) > _MOST_TILES or sum(each.nbytes for each in _kept.values()) > MOST_BYTES:
                del _kept[next(iter(_kept))]
        if len(tile):
            yield tile


def _read(store: SampledStore, run: str, panel: Panel, beam: int, row_s: float, number: int) -> Records:
    samples = _TILE_ROWS * (1 if panel.gram.fan else _SAMPLES_A_ROW)  # a fan's rows are long already, and large
    times_s = np.arange(number * samples, (number + 1) * samples + 1) * (row_s * _TILE_ROWS / samples)
    rows = store.rows_at(run, panel.kind, times_s.tolist(), 0 if panel.gram.fan else beam)
    kept = []
    for row in rows:
        level_db, floor_db = _level_and_floor(row, panel, beam)
        kept.append((row.start_s, row.end_s, panel.scale.encode(level_db - floor_db), floor_db[::FLOOR_EVERY]))
    return np.array(kept, Axis(*rows[0].grid).row_type if rows else None)


def _level_and_floor(row: Row, panel: Panel, direction: int) -> tuple[RealArray, RealArray]:
    layers = dict(zip(row.gram.layers, row.levels_db, strict=True))
    level_db = layers[panel.layer]
    if row.gram.fan:
        return level_db[direction], fans.floor_of(level_db)
    return level_db, layers.get(FLOOR, np.zeros_like(level_db))
