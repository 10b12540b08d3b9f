"""The tables of results, over all the runs in a store."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from hydrotone.stream.core.kind import Columns, columns_of
from hydrotone.stream.store.marks import Mark, Marks
from hydrotone.stream.store.passages import Hour, Passage
from hydrotone.stream.store.reader import Run, Store
from hydrotone.stream.store.rows import DETECTION_ROW_COLUMNS, Episode, Track, all_columns

_LONGEST_STEM = 60  # leaves room in a file's name, also in letters of three bytes


class Table(NamedTuple):
    name: str
    columns: dict[str, type]
    rows: Iterator[tuple[Any, ...]]


def tables(store: Store) -> Iterator[Table]:
    """Times and numbers count within a run, so with several runs each row ends with its stream and run."""
    runs = store.runs()
    labels: dict[str, type] = {"stream": str, "run": str} if len(runs) > 1 else {}
    if any("file" in run.settings for run in runs):  # as after --each
        labels = {"file": str} | labels

    def rows(read: Callable[[str], Iterable[tuple[Any, ...]]]) -> Iterator[tuple[Any, ...]]:
        for run in runs:
            known = {"file": run.settings.get("file"), "stream": run.stream, "run": run.run}
            label = tuple(map(known.get, labels))
            yield from (row + label for row in read(run.run))

    def cells(kind: str, columns: Columns, run: str) -> Iterator[tuple[Any, ...]]:
        return (tuple(map(row.get, columns)) for row in store.table(run, kind))

    yield Table("detections", DETECTION_ROW_COLUMNS | labels, rows(store.detections))
    yield Table("tracks", columns_of(Track) | labels, rows(store.tracks))
    yield Table("events", columns_of(Episode) | labels, rows(store.episodes))
    yield Table("vessels", columns_of(Passage) | labels, rows(store.passages))
    yield Table("presence", columns_of(Hour) | labels, rows(store.presence))
    if (marks := Marks(store.folder)).path.exists():
        yield Table("marks", columns_of(Mark), iter(marks.read()))
    declared: dict[str, Columns] = {}
    for run in runs:
        for kind, columns in store.tables(run.run).items():
            declared[kind] = declared.get(kind, {}) | columns
    for kind, columns in declared.items():
        columns = all_columns(columns, (row for run in runs for row in store.table(run.run, kind)))
        yield Table(kind, columns | labels, rows(partial(cells, kind, columns)))


def unit_of(column: str) -> str:
    """What its name ends with, as in `start_utc` or Raven's `Begin (UTC)`."""
    return column.lower().replace(" (", "_").rstrip(")").rpartition("_")[2]


def numbered_runs(store: Store) -> Iterator[tuple[str, Run]]:
    """Each run, with the start of its files' names: nothing if it is the only one."""
    runs = store.runs()
    for number, run in enumerate(runs, 1):
        clip = re.sub(r"[^\w.-]+", "_", PurePosixPath(run.settings.get("file", "")).stem)[:_LONGEST_STEM]
        yield (f"run{number:03d}-{clip and clip + '-'}" if len(runs) > 1 else ""), run
