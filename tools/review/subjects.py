"""What can be marked, a vessel or a track, and whether one of a new analysis is the same."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hydrotone.algorithms.angles import APART_DEG, apart_deg, mean_deg
from hydrotone.stream.store.passages import Passage
from hydrotone.stream.store.sampled import SampledStore

_SHARED = 0.5  # of their time and their frequencies, for two passages or tracks to be the same
_SAME_HZ = 0.25  # an eighth of a cell at the default window: nearer than lines that can be told apart
# A vessel's closest point may be placed anew. That shifts its lines as 3 m/s would, and there it turns fastest.
_DOPPLER, _VESSEL_APART_DEG = 0.002, 45.0
_AROUND_S = (-4.0, -2.0, 0.0, 2.0, 4.0)  # a track's direction is read several times, since one reading may stray


class Subject(NamedTuple):
    """Its fields are those of a `Mark`. None is unknown."""

    number: int
    start_s: float
    end_s: float
    low_hz: float | None = None
    high_hz: float | None = None
    lines_hz: str | None = None
    bearing_deg: float | None = None  # of a track at its middle, or of a vessel at its closest point
    elevation_deg: float | None = None

    @property
    def span_s(self) -> tuple[float, float]:
        return self.start_s, self.end_s

    @property
    def middle_s(self) -> float:
        return (self.start_s + self.end_s) / 2

    @property
    def band_hz(self) -> tuple[float, float]:
        return (self.low_hz or 0) - _SAME_HZ, (self.high_hz or 0) + _SAME_HZ


class Subjects:
    """Those of one stored run. Its tables are read once, however many marks there are. `kind` is vessel or track."""

    def __init__(self, store: SampledStore, run: str) -> None:
        self._store, self._run = store, run

    def numbered(self, kind: str, number: int) -> Subject | None:
        if kind == "vessel":
            return next((self._vessel(each) for each in self._passages if each.vessel == number), None)
        track = next(_tracks(self._extents[self._extents["track"] == number]), None)
        return track and self._directed(track, track.middle_s)

    def like(self, kind: str, was: Subject) -> list[Subject]:
        """Those that may be what `was` has become. One that is just as it was has no rival."""
        alike = list(self._vessels_like(was) if kind == "vessel" else self._tracks_like(was))
        return [each for each in alike if _is_unchanged(was, each)] or alike

    def _vessels_like(self, was: Subject) -> Iterator[Subject]:
        for passage in self._passages:
            if _share((passage.start_s, passage.end_s), was.span_s) >= _SHARED:
                vessel = self._vessel(passage)
                if _share_of_lines(vessel, was) >= _SHARED and _apart_deg(vessel, was) <= _VESSEL_APART_DEG:
                    yield vessel

    def _tracks_like(self, was: Subject) -> Iterator[Subject]:
        extents = self._extents
        for track in _tracks(extents[(extents["end_s"] > was.start_s) & (extents["start_s"] < was.end_s)]):
            overlaps = min(_share(track.span_s, was.span_s), _share(track.band_hz, was.band_hz)) >= _SHARED
            if overlaps and _apart_deg(self._directed(track, was.middle_s), was) <= APART_DEG:
                yield self._directed(track, track.middle_s)

    def _vessel(self, passage: Passage) -> Subject:
        lines_hz, _ = self._store.passage_lines(self._run, passage)
        listed = " ".join(f"{hz:.2f}" for hz in lines_hz) or None
        return Subject(passage.vessel, passage.start_s, passage.end_s, lines_hz=listed, bearing_deg=passage.bearing_deg)

    def _directed(self, track: Subject, time_s: float) -> Subject:
        """The track with its direction at that time."""
        store, numbers = self._store, [track.number]
        found = [store.track_ends(self._run, numbers, "last", time_s + late_s) for late_s in _AROUND_S]
        if not any(found):  # its first window was long
            found = [store.track_ends(self._run, numbers, "first", track.end_s)]
        lines = [line for by_number in found for line in by_number.values()]
        elevations_deg = [line.elevation_deg for line in lines if line.elevation_deg is not None]
        return track._replace(
            bearing_deg=mean_deg(line.sure_bearing_deg for line in lines),
            elevation_deg=float(np.median(elevations_deg)) if elevations_deg else None,
        )

    @cached_property
    def _extents(self) -> NDArray[np.void]:
        return self._store.track_extents(self._run)

    @cached_property
    def _passages(self) -> list[Passage]:
        return self._store.passages(self._run)


def _tracks(extents: NDArray[np.void]) -> Iterator[Subject]:
    return (Subject(int(track), *rest) for track, *rest in extents.tolist())


def _share(one: tuple[float, float], other: tuple[float, float]) -> float:
    """What both ranges cover, over what either does."""
    both, either = min(one[1], other[1]) - max(one[0], other[0]), max(one[1], other[1]) - min(one[0], other[0])
    return both / max(either, 1e-9)


def _share_of_lines(one: Subject, other: Subject) -> float:
    """Of the vessel with fewer, as a narrower band leaves some out. Two vessels may well be heard at one time."""
    few_hz, many_hz = sorted((np.array((each.lines_hz or "").split(), float) for each in (one, other)), key=len)
    if not len(few_hz):
        return float(not len(many_hz))
    return float(np.isclose(few_hz[:, None], many_hz, _DOPPLER, _SAME_HZ).any(axis=1).mean())


def _apart_deg(one: Subject, other: Subject) -> float:
    """Elevation counts only without bearings, since a level array measures it poorly."""
    if one.bearing_deg is None and other.bearing_deg is None:
        return apart_deg(one.elevation_deg, other.elevation_deg)
    return apart_deg(one.bearing_deg, other.bearing_deg)


def _is_unchanged(one: Subject, other: Subject) -> bool:
    same_hz = (one.band_hz, one.lines_hz) == (other.band_hz, other.lines_hz)
    return same_hz and np.allclose(one.span_s, other.span_s, rtol=0, atol=1e-3)
