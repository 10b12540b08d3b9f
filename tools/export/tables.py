"""The three tables of results, over all the runs in a store."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from hydrotone.stream.store.reader import Run, Store
from hydrotone.stream.store.rows import Detection, Episode, Track, columns


class Table(NamedTuple):
    name: str
    columns: dict[str, type]
    rows: Iterator[tuple[Any, ...]]


def tables(store: Store) -> Iterator[Table]:
    """Times and numbers count within a run, so with several runs each row ends with its stream and run."""
    runs = store.runs()
    labels: dict[str, type] = {"stream": str, "run": str} if len(runs) > 1 else {}

    def rows(read: Callable[[str], Iterable[tuple[Any, ...]]]) -> Iterator[tuple[Any, ...]]:
        for run in runs:
            label = (run.stream, run.run) if labels else ()
            yield from (row + label for row in read(run.run))

    yield Table("detections", columns(Detection) | labels, rows(store.detections))
    yield Table("tracks", columns(Track) | labels, rows(store.tracks))
    yield Table("events", columns(Episode) | labels, rows(store.episodes))


def numbered_runs(store: Store) -> Iterator[tuple[str, Run]]:
    """Each run, with the start of its files' names: nothing if it is the only one."""
    runs = store.runs()
    for number, run in enumerate(runs, 1):
        yield (f"run{number:03d}-" if len(runs) > 1 else ""), run
