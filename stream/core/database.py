"""What the SQLite files share: day files, marks and libraries."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote

from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kind import Columns

SQL_TYPES = {float: "REAL", int: "INTEGER", bool: "INTEGER", str: "TEXT"}

Access = Literal["read", "write", "create"]


def sql_columns(columns: Columns) -> dict[str, str]:
    return {name: SQL_TYPES[kind] for name, kind in columns.items()}


def connect(path: Path, mode: Literal["ro", "rw", "rwc"]) -> sqlite3.Connection:
    # The slashes are quoted too, or SQLite would take the server of a share for the URI's host, and refuse it.
    uri = f"file:{quote(bytes(path.absolute()), safe='')}?mode={mode}"
    return sqlite3.connect(uri, uri=True, check_same_thread=False)


def stored_version(database: sqlite3.Connection) -> int:
    """0 for an empty file."""
    return int(database.execute("PRAGMA user_version").fetchone()[0])


class Format(NamedTuple):
    """A kind of file, as it is stamped in the header that SQLite keeps."""

    holds: str  # as in "it does not hold marks"
    stamp: bytes  # four letters
    version: int

    def stamp_on(self, database: sqlite3.Connection) -> None:
        database.execute(f"PRAGMA application_id = {int.from_bytes(self.stamp)}")
        database.execute(f"PRAGMA user_version = {self.version}")

    def refuse_newer(self, database: sqlite3.Connection, path: Path) -> None:
        if (version := stored_version(database)) > self.version:
            raise UserError(f"{path} is in format {version}, from a newer Hydrotone: upgrade to use it")

    @contextmanager
    def transaction(self, path: Path, access: Access, table: str) -> Iterator[sqlite3.Connection]:
        """Open a file for one transaction. To `create` is to write, and first to make `table` if the file is new.

        Raises sqlite3.Error, also for a file of another kind, and UserError for one of a later release.
        """
        # A reader may write too, where it is allowed to: it must undo what a writer that was killed has left.
        with closing(connect(path, "rwc" if access == "create" else "rw")) as database, database:
            database.execute("BEGIN" if access == "read" else "BEGIN IMMEDIATE")
            if access == "create" and not path.stat().st_size:
                database.execute(table)
                self.stamp_on(database)
            if database.execute("PRAGMA application_id").fetchone()[0] != int.from_bytes(self.stamp):
                raise sqlite3.DatabaseError(f"it does not hold {self.holds}")
            self.refuse_newer(database, path)
            yield database
