"""Recorded audio, analysed as fast as the machine allows by the same stages that run live."""

import math
import warnings
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral
from os import PathLike, fspath
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from hydrotone.stream.core.clock import Clock
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.flagged import FlaggedSeconds, counted
from hydrotone.stream.core.kind import Columns, Table, columns_of
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import HEALTH
from hydrotone.stream.inputs.library import Library
from hydrotone.stream.inputs.sources.base import Source
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.inputs.sources.memory import MemorySource
from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.loading import load_settings
from hydrotone.stream.stages.pipeline import process
from hydrotone.stream.stages.taps import Taps
from hydrotone.stream.store.digest import Digest
from hydrotone.stream.store.passages import Hour, Owners, Passage, latest, passages, presence
from hydrotone.stream.store.recorder import Recorder
from hydrotone.stream.store.rows import DETECTION_ROW_COLUMNS, Episode, Track, all_columns, episodes, join_tracks
from hydrotone.stream.store.waterfalls import Stack, waterfall_name

PathName = str | PathLike[str]
RecordArray = np.recarray[Any, Any]

FLUSH_S = 10.0  # of audio
_EVERY_ROW_S = 300.0  # the grams of longer audio are thinned, or they would fill the memory


@dataclass(frozen=True)
class Results:
    """The tables have the columns of the CSV files. What is unknown is NaN or empty text; UTC is Unix time."""

    detections: RecordArray
    tracks: RecordArray
    events: RecordArray
    vessels: RecordArray
    presence: RecordArray
    tables: dict[str, RecordArray]  # by kind: the others, such as `levels`
    grams: dict[str, SimpleNamespace]  # by kind: `time_s`, `frequency_hz`, and the kind's arrays, time by frequency
    flagged: dict[tuple[int, str], int]  # seconds, by input channel and flag


def analyze(
    audio: ArrayLike | PathName | Sequence[PathName],
    rate: float | None = None,
    *,
    cores: int | None = None,
    **given: Any,
) -> Results:
    """Analyse an array (samples by channels, which needs `rate`), or files and folders.

    Any setting can be a keyword, such as `band=(40, 420)` or `rtfm=False`, and `config` names a TOML file.
    With `out`, the results are also stored. A mistake raises `UserError`, which is a ValueError.
    Long audio is shared among the machine's cores, or among `cores` of them, with the same results.
    """
    if not (cores is None or (isinstance(cores, Integral) and cores >= 1)):
        raise UserError(f"cores must be a whole number from 1, not {cores!r}")
    named = audio if isinstance(audio, list | tuple) else [audio]
    paths = [fspath(path) for path in named if isinstance(path, str | PathLike)]
    config = given.pop("config", None)
    given |= {"source": paths} | ({} if rate is None else {"rate": rate})
    settings = for_recordings(load_settings(given, config and Path(config)))
    source = FileSource(settings) if paths else MemorySource(audio, settings)
    check_input(source, settings)
    messages = made = process(source, settings, cores=cores)
    if settings.out:
        Recorder.check(settings, live=False)
        messages = recorded(messages, source, settings)
    if settings.waterfall_step is None and (source.seconds or 0) <= _EVERY_ROW_S:
        settings = settings.model_copy(update={"waterfall_step": 0.0})
    with closing(made), threadpool_limits(1, "blas"):  # as in the commands: on small matrices, more threads only spin
        results = _collect(messages, Digest(settings, source.seconds))
    for warning in source.warnings:
        warnings.warn(warning, stacklevel=2)
    return results


def for_recordings(settings: Settings) -> Settings:
    """Without what only suits an endless run, so that one settings file serves both."""
    return settings.model_copy(update={"loop": False, "max_size_gb": None})


def check_library(settings: Settings) -> None:
    if settings.library:
        Library(settings.library).check()


def check_input(source: Source, settings: Settings) -> None:
    """Raise UserError if the settings do not suit the audio."""
    check_library(settings)
    taps = Taps(settings, source.rate, source.channels, "")
    taps.check_length(source.seconds)
    taps.warn()
    if isinstance(source, FileSource):
        taps.check_length(source.longest_stretch_s, "the longest stretch between gaps")


def recorded(
    messages: Iterable[Message[Any]], source: Source, settings: Settings
) -> Generator[Message[Any], None, None]:
    """Store the messages as they pass. Unlike a live run, this stops at once if the disk refuses."""
    recorder = Recorder(settings, source)
    flushed_s = -math.inf
    try:
        for message in messages:
            if message.kind in recorder.takes:
                recorder.process(message)
            if message.end_s >= flushed_s + FLUSH_S:
                flushed_s = message.end_s
                recorder.flush()
                if recorder.warnings:
                    raise UserError(recorder.warnings[0])
            yield message
    finally:
        recorder.close()
    if recorder.warnings:
        raise UserError(recorder.warnings[0])


def _collect(messages: Iterable[Message[Any]], digest: Digest) -> Results:
    flagged, stacks = FlaggedSeconds(), defaultdict[str, Stack](Stack)

    def stack_rows(unfinished: bool) -> None:
        for row in digest.take_rows(unfinished):
            stacks[waterfall_name(row.kind, row.beam)].add(row)

    for message in counted(messages, flagged):
        if message.kind in digest.takes:
            digest.add(message)
        if message.kind == HEALTH.name:  # once a second
            stack_rows(unfinished=False)
    stack_rows(unfinished=True)
    batches, clock = digest.take(), Clock()
    for batch in batches:
        for reading in batch.clock:
            clock.read(*reading)
    detections = [row for batch in batches for row in batch.detections]
    tracks = sorted(join_tracks(map(Track.of, detections)))

    def utcs_at(times_s: Sequence[float]) -> list[float | None]:
        return [*map(clock.utc_at, times_s)]

    told = latest(event for batch in batches for event in batch.passages)
    gaps = [event for batch in batches for event in batch.events if event.event == "gap"]
    events, passed, owners = episodes(gaps + told, utcs_at), passages(told, utcs_at), Owners(told)
    hours = presence([(batch.start_s, batch.end_s) for batch in batches], gaps, passed, utcs_at)
    tables = {}
    for name, kind in digest.kinds.items():
        if isinstance(kind.kept, Table):
            rows = [record.cells for batch in batches for record in batch.records if record.kind == name]
            tables[name] = _table(all_columns(kind.columns(), rows), rows)
    return Results(
        _table(
            DETECTION_ROW_COLUMNS,
            [vars(row) | {"vessel": owners.of(row.track, row.start_s, row.end_s)} for row in detections],
        ),
        _table(columns_of(Track), [track._asdict() | {"vessel": owners.of(*track[:3])} for track in tracks]),
        _table(columns_of(Episode), [episode._asdict() for episode in events]),
        _table(columns_of(Passage), [passage._asdict() for passage in passed]),
        _table(columns_of(Hour), [hour._asdict() for hour in hours]),
        tables,
        {name: SimpleNamespace(**stack.waterfall().arrays()) for name, stack in stacks.items()},
        dict(flagged),
    )


def _table(columns: Columns, rows: Sequence[Mapping[str, Any]]) -> RecordArray:
    arrays = {}
    for name, kind in columns.items():
        values = [row.get(name) for row in rows]
        if kind is str:
            arrays[name] = np.array([value or "" for value in values], str)
        else:
            arrays[name] = np.array(values, int if name in ("track", "detections") and None not in values else float)
    return np.rec.fromarrays(list(arrays.values()), dtype=[(name, array.dtype) for name, array in arrays.items()])
