"""What the readers of day files share."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from hydrotone.stream.core.database import connect, stored_version
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kind import Gram
from hydrotone.stream.store import schema
from hydrotone.stream.store.waterfalls import PackedRow, Row

OF_RUN = "run_id = (SELECT id FROM runs WHERE run = ?1)"  # the run is the first value of every query
# What `unpacked` needs. The kind is the query's second value.
ROW_COLUMNS = (*PackedRow._fields, f"(SELECT form FROM kinds WHERE {OF_RUN} AND kind = ?2)")


def query(path: Path, sql: str, *values: Any) -> Iterator[Any]:
    """The rows of one day file, which is open only while they are read."""
    try:
        with closing(connect(path, "ro")) as database:
            schema.FORMAT.refuse_newer(database, path)
            if not stored_version(database):
                raise sqlite3.DatabaseError("it is empty, so its results are lost or were not copied")
            database.execute("PRAGMA temp_store = MEMORY")
            schema.fill_in(database, schema.TABLES.keys() & re.findall(r"\w+", sql))
            yield from database.execute(sql, values)
    except sqlite3.Error as error:
        if path.exists():  # else the size cap has just removed it
            raise UserError(f"cannot read {path}: {error}. Move it out of the folder to read the other days") from None


def unpacked(stored: Sequence[Any]) -> Row:
    """A waterfall row from the values of ROW_COLUMNS."""
    row, gram = PackedRow._make(stored[:-1]), schema.read_form(stored[-1])
    assert isinstance(gram, Gram)
    return row._replace(details=json.loads(str(row.details))).unpack(gram)
