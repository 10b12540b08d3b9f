"""What a reader has said of vessels and tracks. It is a file of its own, which nothing but the reader changes."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hydrotone.stream.core.database import Format, sql_columns
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kind import columns_of

FILE_NAME = "marks.sqlite"
_FORMAT = Format("marks", b"HyTM", version=1)


class Mark(NamedTuple):
    """It also says what was marked, so that it keeps its meaning when the run is gone. None is unknown."""

    run: str
    subject: str  # "vessel" or "track"
    number: int
    mark: str | None  # "right" or "wrong"
    label: str
    note: str
    marked_utc: float
    start_s: float
    end_s: float
    start_utc: float | None = None
    end_utc: float | None = None
    low_hz: float | None = None  # of a track
    high_hz: float | None = None
    lines_hz: str | None = None  # of a vessel, with spaces between
    bearing_deg: float | None = None  # of a track at its middle, or of a vessel at its closest point
    elevation_deg: float | None = None
    recording: str | None = None  # the name of the input file that holds its middle
    recording_start_s: float | None = None
    recording_digest: str | None = None  # tells that file from another of its name


_COLUMNS = ", ".join(Mark._fields)
_TYPED = ", ".join(f"{name} {sql}" for name, sql in sql_columns(columns_of(Mark)).items())
_TABLE = f"CREATE TABLE marks ({_TYPED}, PRIMARY KEY (run, subject, number))"


class Marks:
    """Those of a folder of results. The file is open only during a call, so many programs can share it."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME

    def read(self, run: str | None = None) -> list[Mark]:
        """Those of one run or of all, in order of time."""
        if not self.path.exists() or not self.path.stat().st_size:
            return []
        sql = f"SELECT {_COLUMNS} FROM marks WHERE ?1 IS NULL OR run = ?1 ORDER BY run, start_s, number"
        with self._open(writing=False) as database:
            return list(map(Mark._make, database.execute(sql, (run,))))

    def verdicts(self, run: str, subject: str) -> dict[int, str | None]:
        return {each.number: each.mark for each in self.read(run) if each.subject == subject}

    def change(self, put: Iterable[Mark], drop: Iterable[Mark] = ()) -> None:
        """All or nothing. A mark takes the place of the one that its subject had."""
        with self._open(writing=True) as database:
            database.executemany("DELETE FROM marks WHERE (run, subject, number) = (?, ?, ?)", (m[:3] for m in drop))
            database.executemany(f"REPLACE INTO marks ({_COLUMNS}) VALUES ({', '.join('?' * len(Mark._fields))})", put)

    @contextmanager
    def _open(self, writing: bool) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        try:
            with _FORMAT.transaction(self.path, "create" if writing else "read", _TABLE) as database:
                yield database
        except sqlite3.Error as error:
            cure = "Check the folder's rights and the disk" if writing else "Move it out of the folder to go on"
            raise UserError(f"cannot {'write' if writing else 'read'} {self.path}: {error}. {cure}") from None
