"""Makes a mark for a stored vessel or track, and finds its subject again when the audio has been analysed anew."""

import hashlib
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.store.marks import Mark, Marks
from hydrotone.stream.store.passages import Passage
from hydrotone.stream.store.sampled import SampledStore

_SHARED = 0.5  # of their time and their frequencies, for two passages or tracks to be the same
_SAME_HZ = 0.25  # an eighth of a cell at the default window: nearer than lines that can be told apart
_DOPPLER = 0.002  # the shift of a line at 3 m/s, since the closest point may be placed anew
_DIGEST_BYTES = 1 << 16


class _Subject(NamedTuple):
    number: int
    start_s: float
    end_s: float
    low_hz: float | None = None
    high_hz: float | None = None
    lines_hz: str | None = None


def put_mark(store: SampledStore, run: str, subject: str, number: int, mark: str | None, label: str, note: str) -> None:
    """With no verdict, label or note, the mark is removed. Raises UserError."""
    found = _Run(store, run).numbered(subject, number)
    if found is None:
        raise UserError(f"{subject} {number} is not stored in {store.folder}")
    made = _placed(store, Mark(run, subject, number, mark, label.strip(), note.strip(), time.time(), 0, 0), found)
    recordings = store.recordings(run)
    if passed := bisect_right(recordings, (found.start_s + found.end_s) / 2, key=lambda each: each.start_s):
        path = recordings[passed - 1].path
        start_s = next(each.start_s for each in recordings if each.path == path)
        made = made._replace(recording=Path(path).name, recording_start_s=start_s, recording_digest=_digest(path))
    is_empty = not (made.mark or made.label or made.note)
    Marks(store.folder).change([] if is_empty else [made], [made])


def carry_marks(folder: Path) -> tuple[int, int]:
    """Move each mark whose run is gone to the one vessel or track that stands at its place in the same recording.

    Returns how many were moved, and how many have no subject now. Those stay as they are.
    """
    marks = Marks(folder)
    if not (kept := marks.read()):
        return 0, 0
    store = SampledStore(folder)
    runs = {run.run: _Run(store, run.run) for run in store.runs()}
    orphans = [mark for mark in kept if mark.run not in runs]
    heirs = {mark: [heir for run in runs.values() for heir in run.heirs(mark)] for mark in orphans}
    moves = {mark: found[0] for mark, found in heirs.items() if len(found) == 1}
    claims = Counter(mark[:3] for mark in (*kept, *moves.values()))
    moves = {old: new for old, new in moves.items() if claims[new[:3]] == 1}
    if moves:
        marks.change(moves.values(), moves)
    return len(moves), len(orphans) - len(moves)


class _Run:
    """What can be marked in one stored run. Its tables are read once, however many marks there are."""

    def __init__(self, store: SampledStore, run: str) -> None:
        self._store, self._run = store, run

    def numbered(self, subject: str, number: int) -> _Subject | None:
        return next(self._subjects(subject, lambda numbers, *_: numbers == number), None)

    def heirs(self, mark: Mark) -> Iterator[Mark]:
        """The mark, on each subject that may be its own. One that is just as it was has no rival."""
        if not mark.recording_digest or mark.recording_start_s is None:
            return
        for path, start_s in self._files.get(mark.recording or "", {}).items():
            if _digest(path) == mark.recording_digest:
                shift_s = start_s - mark.recording_start_s
                span_s = mark.start_s + shift_s, mark.end_s + shift_s
                was = _Subject(0, *span_s, mark.low_hz, mark.high_hz, mark.lines_hz)
                alike = [each for each in self._during(mark.subject, was) if _is_alike(was, each)]
                for subject in [each for each in alike if _is_unchanged(was, each)] or alike:
                    yield _placed(self._store, mark._replace(run=self._run, recording_start_s=start_s), subject)

    def _during(self, subject: str, other: _Subject) -> Iterator[_Subject]:
        return self._subjects(subject, lambda _, start_s, end_s: (end_s > other.start_s) & (start_s < other.end_s))

    def _subjects(self, subject: str, is_wanted: Callable[..., Any]) -> Iterator[_Subject]:
        """`is_wanted` takes a number, a start and an end, or arrays of them."""
        if subject == "track":
            tracks = self._tracks
            for track, *rest in tracks[is_wanted(tracks["track"], tracks["start_s"], tracks["end_s"])].tolist():
                yield _Subject(int(track), *rest)
            return
        for passage in self._passages:
            if is_wanted(*passage[:3]):
                lines_hz, _ = self._store.passage_lines(self._run, passage)
                yield _Subject(*passage[:3], lines_hz=" ".join(f"{hz:.2f}" for hz in lines_hz) or None)

    @cached_property
    def _tracks(self) -> NDArray[np.void]:
        return self._store.track_extents(self._run)

    @cached_property
    def _passages(self) -> list[Passage]:
        return self._store.passages(self._run)

    @cached_property
    def _files(self) -> dict[str, dict[str, float]]:
        """By name, the start of each path."""
        files: dict[str, dict[str, float]] = defaultdict(dict)
        for recording in self._store.recordings(self._run):
            files[Path(recording.path).name].setdefault(recording.path, recording.start_s)
        return files


def _is_alike(one: _Subject, other: _Subject) -> bool:
    def share(first: tuple[float, float], second: tuple[float, float]) -> float:
        return (min(first[1], second[1]) - max(first[0], second[0])) / max(
            max(first[1], second[1]) - min(first[0], second[0]), 1e-9
        )

    bands_hz = [((each.low_hz or 0) - _SAME_HZ, (each.high_hz or 0) + _SAME_HZ) for each in (one, other)]
    return min(share(one[1:3], other[1:3]), share(*bands_hz), _share_of_lines(one, other)) >= _SHARED


def _share_of_lines(one: _Subject, other: _Subject) -> float:
    """Of the vessel with fewer, as a narrower band leaves some out. Two vessels may well be heard at one time."""
    few_hz, many_hz = sorted((np.array((each.lines_hz or "").split(), float) for each in (one, other)), key=len)
    if not len(few_hz):
        return float(not len(many_hz))
    return float(np.isclose(few_hz[:, None], many_hz, _DOPPLER, _SAME_HZ).any(axis=1).mean())


def _is_unchanged(one: _Subject, other: _Subject) -> bool:
    return one[3:] == other[3:] and np.allclose(one[1:3], other[1:3], rtol=0, atol=1e-3)


def _placed(store: SampledStore, mark: Mark, subject: _Subject) -> Mark:
    end_utc = store.utcs_at(mark.run, [subject.end_s])[0]
    start_utc = None if end_utc is None else end_utc - subject.end_s + subject.start_s
    return mark._replace(**subject._asdict(), start_utc=start_utc, end_utc=end_utc)


def _digest(path: str) -> str | None:
    """Of the bytes in the middle of the file. None if it is not at hand."""
    try:
        with Path(path).open("rb") as file:
            file.seek(Path(path).stat().st_size // 2)
            return hashlib.sha256(file.read(_DIGEST_BYTES)).hexdigest()[:32]
    except OSError:
        return None
