"""Makes one run of the chunks: their tracks and families get the numbers that they had in the chunk before."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count

from hydrotone.algorithms.detect.tracking import longest_fade_s
from hydrotone.algorithms.matching import one_to_one
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.graph import Graph
from hydrotone.stream.store.digest import Batch
from hydrotone.tools.archive.chunks import Chunk
from hydrotone.tools.archive.replay import Replay

_SAME_CELLS = 0.2  # two chunks that see one line at one time agree far better than this

Pair = tuple[Detection, Detection]  # a row of the earlier chunk, and one of the later


class Joiner:
    """Give it the chunks in order."""

    def __init__(self, settings: Settings, run: str, seconds: float | None) -> None:
        self._settings, self._lead_in_s = settings, Graph(settings).lead_in_s
        self._track_numbers, self._family_numbers = count(1), count(1)
        self._recent: list[Detection] = []  # the joined rows that the next lead-in repeats
        self._open: set[int] = set()  # the tracks that the next chunk may continue
        self._replay = Replay(settings, run, seconds)

    def add(self, chunk: Chunk) -> list[Batch]:
        """Renumbers the chunk's rows in place."""
        if not chunk.batches:
            return []
        tracks, families = self._inherited(chunk)
        track_of = defaultdict(self._track_numbers.__next__, tracks)
        family_of = defaultdict(self._family_numbers.__next__, families)
        rows = [row for batch in chunk.batches for row in batch.detections]
        for row in rows:
            row.track, row.family = track_of[row.track], row.family and family_of[row.family]
        self._open = set(track_of.values())
        self._recent = [row for row in self._recent + rows if row.end_s > chunk.stop_s - self._lead_in_s]
        return [*chunk.batches, *self._replay.add(chunk, going_on=tracks.values())]

    def finish(self) -> list[Batch]:
        return self._replay.finish()

    def _inherited(self, chunk: Chunk) -> tuple[dict[int, int], dict[int, int]]:
        """The joined numbers of those of the chunk's tracks and families that go on from the chunk before."""
        own = [row for batch in chunk.batches for row in batch.detections]
        firsts = {row.track: row for row in reversed(own)}
        lead_in = [row for row in chunk.lead_in if row.track in firsts]
        # A faint line may be confirmed only after the edge, or be in a fade there.
        lasts = {row.track: row for row in self._recent}
        fade_s = longest_fade_s(self._settings.window)
        across = [pair for pair in self._alike(lasts.values(), firsts.values()) if _apart_s(pair) <= fade_s]
        pairs = [*self._seen_by_both(lead_in), *across]
        tracks = one_to_one((later.track, earlier.track) for earlier, later in pairs if earlier.track in self._open)
        families = one_to_one(
            (later.family, earlier.family)
            for earlier, later in pairs
            if later.family and earlier.family and tracks.get(later.track) == earlier.track
        )
        return tracks, families

    def _seen_by_both(self, lead_in: list[Detection]) -> Iterator[Pair]:
        """The latest first, so that lines that have crossed go on as they were at the edge."""
        earlier, later = _by_second(self._recent), _by_second(lead_in)
        for second in sorted(earlier.keys() & later.keys(), reverse=True):
            yield from self._alike(earlier[second].values(), later[second].values())

    def _alike(self, earlier: Iterable[Detection], later: Iterable[Detection]) -> list[Pair]:
        """The pairs at one frequency, nearest first."""
        reach_hz = _SAME_CELLS / self._settings.window
        rows = sorted(earlier, key=_hz)
        pairs = [
            (other, row)
            for row in later
            for other in rows[bisect(rows, _hz(row) - reach_hz, key=_hz) : bisect(rows, _hz(row) + reach_hz, key=_hz)]
        ]
        return sorted(pairs, key=lambda pair: abs(_hz(pair[0]) - _hz(pair[1])))


def _hz(row: Detection) -> float:
    return row.frequency_hz


def _apart_s(pair: Pair) -> float:
    return pair[1].end_s - pair[0].end_s


def _by_second(rows: list[Detection]) -> dict[int, dict[int, Detection]]:
    """The first row of each track in each second."""
    seconds: dict[int, dict[int, Detection]] = defaultdict(dict)
    for row in rows:
        seconds[int(row.end_s)].setdefault(row.track, row)
    return seconds
