"""Makes a mark for a stored vessel or track, and finds its subject again when the audio has been analysed anew."""

import hashlib
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.store.marks import Mark, Marks
from hydrotone.stream.store.sampled import SampledStore
from hydrotone.tools.review.subjects import Subject, Subjects

_DIGEST_BYTES = 1 << 16


def put_mark(store: SampledStore, run: str, subject: str, number: int, mark: str | None, label: str, note: str) -> None:
    """With no verdict, label or note, the mark is removed. Raises UserError."""
    found = Subjects(store, run).numbered(subject, number)
    if found is None:
        raise UserError(f"{subject} {number} is not stored in {store.folder}")
    made = _placed(store, Mark(run, subject, number, mark, label.strip(), note.strip(), time.time(), 0, 0), found)
    recordings = store.recordings(run)
    if passed := bisect_right(recordings, found.middle_s, key=lambda each: each.start_s):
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
    """A stored run, to which marks may move."""

    def __init__(self, store: SampledStore, run: str) -> None:
        self._store, self._run, self._subjects = store, run, Subjects(store, run)

    def heirs(self, mark: Mark) -> Iterator[Mark]:
        """The mark, on each subject that may be its own."""
        if not mark.recording_digest or mark.recording_start_s is None:
            return
        for path, start_s in self._files.get(mark.recording or "", {}).items():
            if _digest(path) == mark.recording_digest:
                shift_s = start_s - mark.recording_start_s
                was = Subject._make(getattr(mark, name) for name in Subject._fields)
                was = was._replace(start_s=was.start_s + shift_s, end_s=was.end_s + shift_s)
                for subject in self._subjects.like(mark.subject, was):
                    yield _placed(self._store, mark._replace(run=self._run, recording_start_s=start_s), subject)

    @cached_property
    def _files(self) -> dict[str, dict[str, float]]:
        """By name, the start of each path."""
        files: dict[str, dict[str, float]] = defaultdict(dict)
        for recording in self._store.recordings(self._run):
            files[Path(recording.path).name].setdefault(recording.path, recording.start_s)
        return files


def _placed(store: SampledStore, mark: Mark, subject: Subject) -> Mark:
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
