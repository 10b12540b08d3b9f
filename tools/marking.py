"""Makes a mark for a stored vessel or track, and finds its subject again when the audio has been analysed anew."""

import hashlib
import math
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.store.marks import Mark, Marks
from hydrotone.stream.store.rows import Recording
from hydrotone.stream.store.sampled import SampledStore

_SHARED = 0.5  # of the time that either covers, for two passages or tracks to be the same
_SAME_HZ = 0.25  # an eighth of a cell at the default window: nearer than lines that can be told apart
_DIGEST_BYTES = 1 << 16


class _Subject(NamedTuple):
    number: int
    start_s: float
    end_s: float
    low_hz: float | None = None
    high_hz: float | None = None


def put_mark(store: SampledStore, run: str, subject: str, number: int, mark: str | None, label: str, note: str) -> None:
    """With no verdict, label or note, the mark is removed. Raises UserError."""
    found = next(_subjects(store, run, subject, number=number), None)
    if found is None:
        raise UserError(f"{subject} {number} is not stored in {store.folder}")
    made = _placed(store, Mark(run, subject, number, mark, label.strip(), note.strip(), time.time(), 0, 0), found)
    recordings = store.recordings(run)
    if passed := bisect_right(recordings, (found.start_s + found.end_s) / 2, key=lambda each: each.start_s):
        path = recordings[passed - 1].path
        made = made._replace(
            recording=Path(path).name, recording_start_s=_start_s(recordings, path), recording_digest=_digest(path)
        )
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
    recordings = {run.run: store.recordings(run.run) for run in store.runs()}
    orphans = [mark for mark in kept if mark.run not in recordings]
    moves = {mark: found[0] for mark in orphans if len(found := list(_heirs(store, recordings, mark))) == 1}
    claims = Counter(mark[:3] for mark in (*kept, *moves.values()))
    moves = {old: new for old, new in moves.items() if claims[new[:3]] == 1}
    if moves:
        marks.change(moves.values(), moves)
    return len(moves), len(orphans) - len(moves)


def _heirs(store: SampledStore, recordings: dict[str, list[Recording]], mark: Mark) -> Iterator[Mark]:
    if not mark.recording_digest or mark.recording_start_s is None:
        return
    for run, its_own in recordings.items():
        for path in {each.path for each in its_own if each.path.endswith(mark.recording or "")}:
            if _digest(path) == mark.recording_digest:
                shift_s = (start_s := _start_s(its_own, path)) - mark.recording_start_s
                was = _Subject(0, mark.start_s + shift_s, mark.end_s + shift_s, mark.low_hz, mark.high_hz)
                for subject in _subjects(store, run, mark.subject, (was.start_s, was.end_s)):
                    if _is_same(was, subject):
                        yield _placed(store, mark._replace(run=run, recording_start_s=start_s), subject)


def _subjects(
    store: SampledStore,
    run: str,
    subject: str,
    span_s: tuple[float, float] = (-math.inf, math.inf),
    number: int | None = None,
) -> Iterator[_Subject]:
    """Those that reach into the span, or the one with that number."""
    if subject == "vessel":
        found = [_Subject(*passage[:3]) for passage in store.passages(run)]
    else:
        extents = store.track_extents(run)
        near = (extents["end_s"] > span_s[0]) & (extents["start_s"] < span_s[1])
        found = [
            _Subject(int(track), *rest)
            for track, *rest in extents[near if number is None else extents["track"] == number].tolist()
        ]
    return (each for each in found if number in (None, each.number))


def _is_same(one: _Subject, other: _Subject) -> bool:
    def share(first: tuple[float, float], second: tuple[float, float]) -> float:
        return (min(first[1], second[1]) - max(first[0], second[0])) / max(
            max(first[1], second[1]) - min(first[0], second[0]), 1e-9
        )

    bands_hz = [((each.low_hz or 0) - _SAME_HZ, (each.high_hz or 0) + _SAME_HZ) for each in (one, other)]
    return min(share(one[1:3], other[1:3]), share(*bands_hz)) >= _SHARED


def _placed(store: SampledStore, mark: Mark, subject: _Subject) -> Mark:
    end_utc = store.utcs_at(mark.run, [subject.end_s])[0]
    start_utc = None if end_utc is None else end_utc - subject.end_s + subject.start_s
    return mark._replace(**subject._asdict(), start_utc=start_utc, end_utc=end_utc)


def _start_s(recordings: list[Recording], path: str) -> float:
    return next(each.start_s for each in recordings if each.path == path)


def _digest(path: str) -> str | None:
    """Of the bytes in the middle of the file. None if it is not at hand."""
    try:
        with Path(path).open("rb") as file:
            file.seek(Path(path).stat().st_size // 2)
            return hashlib.sha256(file.read(_DIGEST_BYTES)).hexdigest()[:32]
    except OSError:
        return None
