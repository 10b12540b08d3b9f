"""Puts batches of rows into the day files."""

import json
import math
import os
import sqlite3
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from hydrotone.stream.core.database import stored_version
from hydrotone.stream.inputs.sources.base import Source
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.net.bodies import as_map
from hydrotone.stream.settings import SECRETS, Settings
from hydrotone.stream.store import folder, schema
from hydrotone.stream.store.digest import Batch, kept_kinds
from hydrotone.stream.store.rows import STORED_TRACK_COLUMNS, Event, Recording, Track, join_tracks, utc_at

_MOST_LOG_BYTES = 4_000_000
_PAGE_BYTES = 4096


class Writer:
    """Each batch is one transaction, so that readers and a killed process see all of it or none.

    A file that passes `part_bytes` is followed by a further part of the same day.
    """

    def __init__(self, out: Path, settings: Settings, source: Source | None, part_bytes: float = math.inf) -> None:
        self.path: Path | None = None
        self._out, self._part_bytes = out, part_bytes
        self._recordings = list(_recordings(source)) if isinstance(source, FileSource) else []
        self._stream, self._settings = settings.name, _json(settings.model_dump(exclude=SECRETS))
        self._forms = [{"kind": name, "form": schema.form_of(kind)} for name, kind in kept_kinds(settings).items()]
        self._described = ""  # the run whose forms the open file has
        self._database: sqlite3.Connection | None = None
        self._run = self._day = ""
        self._noted = 0  # how many of the recordings are stored for the run

    def write(self, batch: Batch) -> None:
        """Raises sqlite3.Error or OSError, after which the same batch can be tried again."""
        database = self._open(folder.day_name(batch.end_s, batch.utc))
        is_new_run = batch.run != self._run
        known = 0 if is_new_run else self._noted
        noted = bisect_right(self._recordings, batch.end_s, known, key=lambda recording: recording.start_s)
        with database:
            unstored = _unstored(database, batch) if is_new_run else []
            run_id = self._extend_run(database, batch)
            tracks = [_continued(database, run_id, track) for track in join_tracks(map(Track.of, batch.detections))]
            _put(database, "kinds", run_id, self._forms if batch.run != self._described else ())
            _put(database, "detections", run_id, map(vars, batch.detections))
            _put(database, "passages", run_id, (row.details | row._asdict() for row in batch.passages))
            tuples: dict[str, Sequence[NamedTuple]] = {
                "recordings": self._recordings[max(known - 1, 0) : noted],  # a new day's file needs the last one too
                "tracks": tracks,
                "events": [*unstored, *batch.events],
                "clock": batch.clock,
                "waterfalls": batch.waterfalls,
                "records": batch.records,
            }
            for table, rows in tuples.items():
                _put(database, table, run_id, (row._asdict() for row in rows))
        self._run, self._described, self._noted = batch.run, batch.run, noted

    def close(self) -> None:
        database, self._database, self.path = self._database, None, None
        if database:
            # Without its log a file opens on read-only media too. A reader may prevent this, which does no harm.
            with closing(database), suppress(sqlite3.Error):
                database.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")

    def _open(self, day: str) -> sqlite3.Connection:
        if self._database and self.path and day == self._day and self._has_room(self.path):
            return self._database
        self.close()
        self._out.mkdir(parents=True, exist_ok=True)
        part = max((part for its_day, part in folder.day_files(self._out) if its_day == day), default=1)
        path = folder.day_file(self._out, day, part)
        if path.exists() and not (self._has_room(path) and _is_current(path)):
            path = folder.day_file(self._out, day, part + 1)
        if not path.exists():
            _create(path)
        log_bytes = int(min(_MOST_LOG_BYTES, self._part_bytes / 2))
        database = sqlite3.connect(path, timeout=1, check_same_thread=False)
        try:
            database.executescript(
                f"""PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
                PRAGMA journal_size_limit = {log_bytes}; PRAGMA wal_autocheckpoint = {log_bytes // _PAGE_BYTES};"""
            )
            schema.grow(database)
        except sqlite3.Error:
            database.close()
            raise
        self._database, self.path, self._day, self._described = database, path, day, ""
        return database

    def _has_room(self, path: Path) -> bool:
        # A file that was deleted under us must be made anew, or rows would go on into nothing.
        return path.exists() and path.stat().st_size < self._part_bytes

    def _extend_run(self, database: sqlite3.Connection, batch: Batch) -> int:
        span = (batch.start_s, batch.end_s, utc_at(batch.start_s, batch.end_s, batch.utc), batch.utc)
        database.execute(
            """INSERT INTO runs (run, stream, settings, recorded, start_s, end_s, start_utc, end_utc)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (run)
            DO UPDATE SET end_s = excluded.end_s, end_utc = excluded.end_utc WHERE excluded.end_s > end_s""",
            (batch.run, self._stream, self._settings, time.time(), *span),
        )
        return int(database.execute("SELECT id FROM runs WHERE run = ?", (batch.run,)).fetchone()[0])


def _recordings(source: FileSource) -> Iterator[Recording]:
    before = 0
    for piece in source.pieces:
        samples = (piece.first_index, piece.first_index + piece.samples, before)
        path, *beside = (each and os.fsencode(each).decode(errors="replace") for each in (piece.path, *piece.beside))
        start_s, end_s, audio_s = (count / source.rate for count in samples)
        yield Recording(str(path), start_s, end_s, audio_s, json.dumps(beside) if beside else None)
        before += piece.samples


def _unstored(database: sqlite3.Connection, batch: Batch) -> list[Event]:
    """What a recorder that was restarted within a run has missed."""
    stored = database.execute("SELECT end_s FROM runs WHERE run = ? AND end_s < ?", (batch.run, batch.start_s))
    utc = utc_at(batch.start_s, batch.end_s, batch.utc)
    return [Event("unstored", end_s, batch.start_s, utc, {}) for (end_s,) in stored]


def _create(path: Path) -> None:
    """It gets its name only once it is whole, so that an empty day file always means a loss."""
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with closing(sqlite3.connect(unfinished)) as database:
            database.execute("PRAGMA journal_mode = OFF")
            schema.grow(database)
        if not path.exists():  # another stream may share the folder
            folder.remove(path)  # the log of a file that was taken away would pass for this one's
            unfinished.rename(path)
    finally:
        unfinished.unlink(missing_ok=True)


def _is_current(path: Path) -> bool:
    """False for a file that is empty, damaged or of another format version: it is left as it is."""
    with closing(sqlite3.connect(path, timeout=1)) as database:
        try:
            return stored_version(database) == schema.FORMAT.version
        except sqlite3.OperationalError:  # locked or out of room, not damaged
            raise
        except sqlite3.DatabaseError:
            return False


def _put(database: sqlite3.Connection, table: str, run_id: int, rows: Iterable[Mapping[str, Any]]) -> None:
    """By name, so that the order of a file's columns does not matter. Maps go in as JSON."""
    _, *names = schema.TABLES[table].columns
    values = [[_json(row[name]) if isinstance(row[name], dict) else row[name] for name in names] for row in rows]
    if values:
        database.executemany(
            f"REPLACE INTO {table} (run_id, {', '.join(names)}) VALUES ({run_id}{', ?' * len(names)})", values
        )


def _continued(database: sqlite3.Connection, run_id: int, track: Track) -> Track:
    sql = f"SELECT {', '.join(STORED_TRACK_COLUMNS)} FROM tracks WHERE run_id = ? AND track = ?"
    stored = database.execute(sql, (run_id, track.track)).fetchone()
    return Track(*stored).then(track) if stored else track


def _json(values: dict[str, Any]) -> str:
    return json.dumps(values, separators=(",", ":"), default=_plain)


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value.tolist() if hasattr(value, "tolist") else as_map(value)
