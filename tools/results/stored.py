"""One stored run, read only where the page looks."""

import math
import time
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hydrotone.stream.core.kinds import SOURCE_DEMON, SOURCES
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.store.passages import Passage
from hydrotone.stream.store.reader import Run
from hydrotone.stream.store.rows import Record, Recording, utc_at
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.tools.results import fans
from hydrotone.tools.results.base import LINE, SOURCE, GramInfo, Listed, View, lasting_s, records
from hydrotone.tools.results.gaps import Gaps, told_gaps
from hydrotone.tools.results.grams import FLOOR_EVERY, Axis, Records, Rows
from hydrotone.tools.results.panels import panels_of
from hydrotone.tools.results.tiles import tiles

_GROWING_S = 10.0  # a run that is being written reaches its file far more often


class StoredResults:
    """One run, as far as it had been written. `stamps` are those of its files then."""

    def __init__(self, store: SampledStore, run: Run) -> None:
        self.run, self.extent_s = run.run, (run.start_s, run.end_s)
        self.store, self.settings, self.stamps = store, run.settings, store.stamps(run.run)
        # The last file may grow, which only adds rows.
        self.edition = hash((self.stamps[:-1], len(self.stamps), run.start_s)) % 2**32
        # A pipe gets UTC only after some seconds, so its run has none at the start.
        self._known = (run.end_s, run.end_utc) if run.start_utc is None else (run.start_s, run.start_utc)
        self.grew_at = -math.inf  # by the monotonic clock
        self._lasting_s = lasting_s(run.settings)
        # A page asks the same again each second.
        self.tracks = lru_cache(4)(self._tracks)
        self.lines = lru_cache(4)(self._lines)
        self.sources = lru_cache(4)(self._sources)
        self.utc_at = lru_cache(16)(self._utc_at)
        self._row_at = lru_cache(32)(store.row_near)

    @cached_property
    def grams(self) -> dict[str, GramInfo]:
        kinds = self.store.kinds(self.run)
        rows = filter(None, (self.store.last_row(self.run, kind, kind == SOURCE_DEMON.name) for kind in kinds))
        infos = {}
        for row in rows:
            fan = fans.directions_of(row.details) if row.gram.fan else None
            for panel in panels_of(row.kind, row.gram):
                infos[panel.name] = GramInfo(panel, Axis(*row.grid), row.end_s, fan)
        return infos

    @cached_property
    def gaps(self) -> Gaps:
        return Gaps([*told_gaps(self.store, self.run), *self.store.holes(self.run)])

    @cached_property
    def recordings(self) -> list[Recording]:
        return self.store.recordings(self.run)

    def notes(self, gram: str, time_s: float, beam: int = 0) -> dict[str, Any]:
        info = self.grams[gram]
        row = self._row_at(self.run, info.panel.kind, time_s, 0 if info.fan else beam)
        row = row or self.store.last_row(self.run, info.panel.kind)
        return row.details if row else {}

    def rows(self, gram: str, start_s: float, end_s: float, row_s: float, beam: int = 0) -> Iterator[Rows]:
        panel = self.grams[gram].panel
        start_s, end_s = max(start_s, self.extent_s[0]), min(end_s, self.extent_s[1])
        if filled := list(tiles(self.store, self.run, panel, beam, (start_s, end_s), row_s)):
            kept = np.concatenate(filled)
            ends_s, once = np.unique(kept["end_s"], return_index=True)
            starts_s = np.maximum(kept["start_s"][once], np.append(-np.inf, ends_s[:-1]))
            wanted = (ends_s > start_s) & (starts_s < end_s)
            kept = kept[once[wanted]]
            floor_db = kept["floor"] if panel.has_floor else None
            yield Rows(self.grams[gram].axis, starts_s[wanted], ends_s[wanted], kept["codes"], floor_db)

    def fan_at(self, gram: str, time_s: float) -> Rows | None:
        info = self.grams[gram]
        row = self._row_at(self.run, info.panel.kind, time_s, 0)
        if row is None:
            return None
        level_db, floor_db = row.levels_db[0], fans.floor_of(row.levels_db[0])
        start_s, end_s = np.tile([[row.start_s], [row.end_s]], len(level_db))
        floors_db = np.tile(floor_db[::FLOOR_EVERY], (len(level_db), 1))
        return Rows(info.axis, start_s, end_s, info.panel.scale.encode(level_db - floor_db), floors_db)

    def vessels(self) -> list[Passage]:
        return self._passages

    def vessel_lines(self, passage: Passage) -> tuple[list[float], list[float]]:
        return self.store.passage_lines(self.run, passage)

    def records(self, time_s: float) -> list[Record]:
        kinds = (kind for kind in self._tables if kind != SOURCES.name)
        return [row for kind in kinds if (row := self.store.record_before(self.run, kind, time_s))]

    def health(self) -> dict[str, Any]:
        return {
            "state": "stored",
            "growing": time.monotonic() - self.grew_at < _GROWING_S,
            "source": [Path(name).name for name in self.settings.get("source", [])[:3]],
            "gaps": len(self.gaps),
            "gap_s": float((self.gaps.ends_s - self.gaps.starts_s).sum()),
        }

    def _tracks(self, view: View, most: int) -> Listed:
        extents = self._extents
        extents = extents[(extents["start_s"] < view.end_s) & (extents["end_s"] > view.start_s)]
        extents = extents[(extents["high_hz"] >= view.low_hz) & (extents["low_hz"] <= view.high_hz)]
        since_s = view.end_s - self._lasting_s
        ranks = np.lexsort(
            (extents["start_s"] - extents["end_s"], extents["end_s"] < since_s, extents["track"] != view.picked)
        )
        chosen = extents["track"][ranks[:most]]
        # A track starts with the audio behind its first line, so it may have no line yet.
        last = self._aged(self.store.track_ends(self.run, chosen, "last", view.end_s).values())
        return Listed(last, last["end_s"] >= since_s, len(extents) - len(chosen) + len(last))

    def _lines(self, start_s: float, end_s: float, step_s: float) -> Records:
        found = self.store.detections_at(self.run, self._steps(start_s, end_s, step_s), min(step_s, self._lasting_s))
        return self._aged(line for line in found if line.end_s > start_s)

    def _sources(self, start_s: float, end_s: float, step_s: float) -> Records:
        if SOURCES.name not in self._tables:
            return np.empty(0, SOURCE)
        found = self.store.records_at(self.run, SOURCES.name, self._steps(start_s, end_s, step_s))
        return records(SOURCE, (row.cells for row in found if row.end_s > start_s))

    def _steps(self, start_s: float, end_s: float, step_s: float) -> list[float]:
        """Evenly spaced over the part of the span that has audio, so that none is lost on a gap."""
        first_s, last_s = self.gaps.fold(np.clip([start_s, end_s], *self.extent_s))
        step_s *= max((last_s - first_s) / (end_s - start_s), 1e-6)
        folded_s = np.arange(math.floor(first_s / step_s) + 1, last_s / step_s) * step_s
        return [*self.gaps.unfold(folded_s).tolist(), end_s]

    def _aged(self, found: Iterable[Detection]) -> Records:
        lines = records(LINE, map(vars, found))
        firsts = self.store.track_ends(self.run, lines["track"], "first", self.extent_s[1])
        lines["age_s"] = lines["end_s"] - [
            firsts[track].end_s if track in firsts else np.nan for track in lines["track"].tolist()
        ]
        return lines

    def _utc_at(self, time_s: float) -> float | None:
        return self.store.utcs_at(self.run, [time_s])[0] or utc_at(time_s, *self._known)

    @cached_property
    def _extents(self) -> Records:
        return self.store.track_extents(self.run)

    @cached_property
    def _tables(self) -> list[str]:
        return list(self.store.tables(self.run))

    @cached_property
    def _passages(self) -> list[Passage]:
        return self.store.passages(self.run)
