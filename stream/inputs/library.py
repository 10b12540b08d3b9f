"""A library of named signatures, as one SQLite file. What users have stored must open in every later release."""

import json
import sqlite3
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from hydrotone.algorithms.vessels.signature import Signature
from hydrotone.stream.core.database import Access, Format
from hydrotone.stream.core.errors import UserError

LONGEST_NAME = 200
MOST_SIGNATURES = 2000  # a search of so many holds up a live run's lines for under a second
_FORMAT = Format("signatures", b"HyTL", version=1)
_TABLE = """CREATE TABLE signatures (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, added REAL, heard_utc REAL,
        results TEXT, run TEXT, vessel INTEGER, signature TEXT NOT NULL, UNIQUE (run, vessel)
    )"""


class Origin(NamedTuple):
    """The passage that a signature was taken from."""

    heard_utc: float | None
    results: str
    run: str
    vessel: int


class Entry(NamedTuple):
    number: int
    name: str
    origin: Origin
    signature: Signature


class Library:
    """A name may have several signatures. The file is open only during a call, so many programs can share it."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)

    def check(self) -> None:
        """Raise UserError unless it can be read."""
        with self._open("read"):
            pass

    def entries(self) -> list[Entry]:
        sql = f"SELECT id, name, signature, {', '.join(Origin._fields)} FROM signatures ORDER BY id"
        with self._open("read") as database:
            return [Entry(row[0], row[1], Origin(*row[3:]), _signature(row[2])) for row in database.execute(sql)]

    def signatures(self) -> list[tuple[str, Signature]]:
        """Each with its name, and without the RTFM features, which are most of the file."""
        sql = "SELECT name, json_remove(signature, '$.rtfm_db') FROM signatures ORDER BY id"
        with self._open("read") as database:
            return [(name, _signature(text)) for name, text in database.execute(sql)]

    def add(self, name: str, origin: Origin, signature: Signature) -> Entry:
        """Makes the file if need be. A passage that is there already is replaced, and so gets the new name."""
        name = checked_name(name)
        sql = f"REPLACE INTO signatures (name, added, signature, {', '.join(Origin._fields)}) VALUES (?,?,?,?,?,?,?)"
        with self._open("create") as database:
            added = database.execute(sql, (name, time.time(), json.dumps(asdict(signature)), *origin))
            if database.execute("SELECT count(*) FROM signatures").fetchone()[0] > MOST_SIGNATURES:  # which undoes it
                raise UserError(f"{self.path} is full, at {MOST_SIGNATURES} signatures: remove some, or begin another")
            return Entry(added.lastrowid or 0, name, origin, signature)

    def remove(self, numbers: list[int]) -> None:
        with self._open("write") as database:
            database.executemany("DELETE FROM signatures WHERE id = ?", [(number,) for number in numbers])

    @contextmanager
    def _open(self, access: Access) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        if self.path.is_dir():
            raise UserError(f"{self.path} is a folder, and a library is one file: name that file")
        if access == "create":
            self.path.parent.mkdir(parents=True, exist_ok=True)
        elif not self.path.exists():
            raise UserError(f"there is no library at {self.path}: check the path, or make one with `library add`")
        try:
            with _FORMAT.transaction(self.path, access, _TABLE) as database:
                yield database
        except sqlite3.Error as error:
            raise UserError(f"cannot use {self.path} as a library of vessels: {error}") from None


def checked_name(text: str) -> str:
    """In one spelling: two that look alike would be rivals for one ship, and neither would be sure."""
    name = unicodedata.normalize("NFC", " ".join(text.split()))
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise UserError(f"a vessel's name must be 1 to {LONGEST_NAME} printable characters")
    return name


def _signature(text: str) -> Signature:
    """A later release may add keys without a new version."""
    return Signature(**{key: value for key, value in json.loads(text).items() if key in Signature.__annotations__})
