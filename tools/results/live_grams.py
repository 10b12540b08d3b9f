"""The waterfalls of a live stream."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core.message import Message
from hydrotone.tools.results import fans
from hydrotone.tools.results.base import GramInfo
from hydrotone.tools.results.grams import Axis, Rows
from hydrotone.tools.results.history import GramHistory, NoteHistory
from hydrotone.tools.results.panels import FLOOR, Panel

MAX_POINTS = 4_000_000
MAX_SOURCES = 12  # whose waterfalls are kept: those heard last
PERIODS_S = (0.02, 0.5, 5.0, 60.0)

_ROWS = 3000  # for each period: at the longest they last a weekend
_SOURCE_ROWS = 500  # a source is seldom heard for more than an hour
_SLOW_KINDS = ("lofar", "demon", "bearings", "beams", "source_demon")  # these are spared the shortest period
_MAX_POWER = 1e12  # above the top of every scale, and far from overflow in a sum
_FAN_LASTS_S = 10.0  # several of its messages


class LiveGrams:
    def __init__(self) -> None:
        self.infos: dict[str, GramInfo] = {}
        self._kept: dict[tuple[str, int], tuple[GramHistory, NoteHistory]] = {}  # by panel and source, newest last

    @property
    def oldest_s(self) -> float:
        return min((rows.oldest_s for (_, source), (rows, _) in self._kept.items() if not source), default=-np.inf)

    def add(self, panel: Panel, message: Message[Any]) -> None:
        """A waterfall whose axis makes no sense raises ValueError."""
        body = vars(message.body)
        layer, fan = body[panel.layer], fans.directions_of(body) if panel.gram.fan else None
        axis = _checked_axis(panel, body, fan)
        floor_db = body.get(FLOOR) if panel.has_floor else None
        if fan:
            layer, floor_db = (fans.end_to_end(each, fan.points) for each in (layer, fans.floor_of(layer)))
        if panel.gram.image:
            powers, edges_s = layer, (body["first_s"] + body["step_s"] * (np.arange(len(layer) + 1) - 0.5)).tolist()
        else:
            powers = _power(layer if floor_db is None else layer - floor_db)[None]
            edges_s = [message.start_s, message.end_s]
        rows, notes = self._history(panel, body.get("beam") or 0, Axis(axis.first, axis.step, powers.shape[1]))
        for (start_s, end_s), power in zip(pairwise(edges_s), np.fmin(np.fmax(powers, 0), _MAX_POWER), strict=True):
            rows.add(start_s, end_s, power, floor_db)
        notes.add(edges_s[-1], {key: value for key, value in body.items() if _is_note(key, value)})
        self.infos[panel.name] = GramInfo(panel, axis, edges_s[-1], fan)

    def notes(self, gram: str, time_s: float, beam: int) -> dict[str, Any]:
        kept = self._kept.get((gram, 0 if self.infos[gram].fan else beam))
        return kept[1].at(time_s) if kept else {}

    def rows(self, gram: str, start_s: float, end_s: float, row_s: float, beam: int) -> Iterable[Rows]:
        info = self.infos[gram]
        kept = self._kept.get((gram, 0 if info.fan else beam))
        batches = kept[0].rows(start_s, end_s, row_s) if kept else ()
        return (fans.one_direction(batch, info.axis, beam) for batch in batches) if info.fan else batches

    def fan_at(self, gram: str, time_s: float) -> Rows | None:
        info = self.infos[gram]
        assert info.fan
        for batch in reversed(list(self._kept[gram, 0][0].rows(time_s - _FAN_LASTS_S, time_s, 0))):
            if begun := int(np.searchsorted(batch.start_s, time_s)):
                return fans.all_directions(batch, begun - 1, info.axis, info.fan.points)
        return None

    def _history(self, panel: Panel, source: int, axis: Axis) -> tuple[GramHistory, NoteHistory]:
        kept = self._kept.pop((panel.name, source), None)
        if not kept or kept[0].axis != axis:
            periods_s = PERIODS_S[1:] if panel.kind in _SLOW_KINDS else PERIODS_S
            most_rows = _SOURCE_ROWS if source else _ROWS
            kept = GramHistory(axis, panel.scale, periods_s, most_rows), NoteHistory(most_rows)
        self._kept[panel.name, source] = kept
        for key in [key for key in self._kept if key[1]][:-MAX_SOURCES]:
            del self._kept[key]
        return kept


def _checked_axis(panel: Panel, body: dict[str, Any], fan: Axis | None) -> Axis:
    gram, layer = panel.gram, body[panel.layer]
    axis = Axis(body[f"first_{gram.unit}"], body[f"step_{gram.unit}"], layer.shape[-1])
    has_shape = layer.ndim == (2 if gram.image or gram.fan else 1) and (not fan or fan.points == len(layer))
    points = axis.points * (fan.points if fan else 1)
    if not (has_shape and 0 < points <= MAX_POINTS and 0 < axis.step < np.inf and abs(axis.first) < np.inf):
        raise ValueError(f"it is not a spectrum of at most {MAX_POINTS:,} points")
    return axis


def _is_note(key: str, value: object) -> bool:
    return key != "first_s" and not isinstance(value, np.ndarray)


def _power(over_db: RealArray) -> RealArray:
    return np.asarray(np.exp(np.clip(over_db, -100, 120) * (np.log(10) / 10), dtype=np.float32))
