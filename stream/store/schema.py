"""The format of a day file. What users have stored must open in every later release.

A new table or column needs no new version: a writer adds it to the file, and a reader takes it as unknown.
"""

import json
import re
import sqlite3
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cache
from typing import Any, NamedTuple

from hydrotone.stream.core.database import SQL_TYPES, Format, sql_columns
from hydrotone.stream.core.kind import Columns, Gram, Kind
from hydrotone.stream.core.lines import DETECTION_COLUMNS
from hydrotone.stream.store.rows import STORED_TRACK_COLUMNS

FORMAT = Format("results", b"HyTo", version=2)

_OF_A_RUN = {"run_id": "INTEGER NOT NULL REFERENCES runs"}
_SPAN = {"start_s": "REAL NOT NULL", "end_s": "REAL NOT NULL"}


class StoredTable(NamedTuple):
    columns: dict[str, str]  # each one's SQL
    ending: str  # of the statement that creates it


TABLES = {
    "runs": StoredTable(
        {"id": "INTEGER PRIMARY KEY", "run": "TEXT NOT NULL UNIQUE", "stream": "TEXT", "settings": "TEXT"}
        | {"recorded": "REAL", **_SPAN, "start_utc": "REAL", "end_utc": "REAL"},
        ")",
    ),
    "kinds": StoredTable(_OF_A_RUN | {"kind": "TEXT", "form": "TEXT"}, ", UNIQUE (run_id, kind))"),
    "clock": StoredTable(
        _OF_A_RUN | {"time_s": "REAL", "utc": "REAL"}, ", PRIMARY KEY (run_id, time_s)) WITHOUT ROWID"
    ),
    "recordings": StoredTable(
        _OF_A_RUN | {"path": "TEXT", **_SPAN, "audio_s": "REAL", "beside": "TEXT"},
        ", PRIMARY KEY (run_id, start_s)) WITHOUT ROWID",
    ),
    "detections": StoredTable(
        _OF_A_RUN | sql_columns(DETECTION_COLUMNS), ", PRIMARY KEY (run_id, end_s, track)) WITHOUT ROWID"
    ),
    "tracks": StoredTable(
        _OF_A_RUN | sql_columns(STORED_TRACK_COLUMNS), ", PRIMARY KEY (run_id, track)) WITHOUT ROWID"
    ),
    "events": StoredTable(
        _OF_A_RUN | {"event": "TEXT", **_SPAN, "utc": "REAL", "details": "TEXT"},
        ", UNIQUE (run_id, event, start_s, details))",
    ),
    "passages": StoredTable(
        _OF_A_RUN | {"vessel": "INTEGER", "event": "TEXT", **_SPAN, "utc": "REAL", "details": "TEXT"},
        ", UNIQUE (run_id, vessel, event))",
    ),
    "waterfalls": StoredTable(
        _OF_A_RUN
        | {"kind": "TEXT", "beam": "INTEGER NOT NULL DEFAULT 0", "slot_s": "REAL", **_SPAN, "utc": "REAL"}
        | {"details": "TEXT", "step_db": "REAL", "levels": "BLOB"},
        ", UNIQUE (run_id, kind, beam, slot_s))",
    ),
    "records": StoredTable(_OF_A_RUN | {"kind": "TEXT", **_SPAN, "cells": "TEXT"}, ")"),
}
_OTHERS = (
    "CREATE INDEX IF NOT EXISTS records_in_order ON records (run_id, kind, end_s)",
    "CREATE VIEW IF NOT EXISTS gaps AS SELECT run_id, start_s, end_s, utc FROM events WHERE event = 'gap'",
)


def form_of(kind: Kind[Any]) -> str:
    """How a kind is kept, as the file says it, so that a reader needs no declaration."""
    if isinstance(kind.kept, Gram):
        return _gram_form(kind.kept)
    return json.dumps({"table": {name: each.__name__ for name, each in kind.columns().items()}})


def _gram_form(gram: Gram) -> str:
    return json.dumps({"waterfall": asdict(gram)})


@cache
def read_form(text: str) -> Gram | Columns:
    form = json.loads(text)
    if "table" in form:
        by_name: dict[str, type] = {each.__name__: each for each in SQL_TYPES}
        return {name: by_name[each] for name, each in form["table"].items()}
    known = {key: value for key, value in form["waterfall"].items() if key in Gram.__annotations__}
    return replace(Gram(**known), layers=tuple(known["layers"]))


# Format 1 did not describe its waterfalls, knew UTC only row by row, and had passages only as events.
_FORMAT_1_GRAMS = {
    **{name: Gram(name.upper(), ("level_db", "floor_db")) for name in ("sbl", "fft", "lofar")},
    "rtfm": Gram("RTFM", ("image",), image=True),
    "demon": Gram("DEMON", ("level_db", "floor_db")),
    "bearings": Gram("Bearings", ("broadband_db", "narrowband_db"), "deg"),
}
_STAND_INS = {
    "kinds": " UNION ALL ".join(
        f"SELECT {place} AS rowid, id AS run_id, '{name}' AS kind, '{_gram_form(gram)}' AS form FROM runs"
        for place, (name, gram) in enumerate(_FORMAT_1_GRAMS.items())
    ),
    "clock": "SELECT run_id, end_s AS time_s, utc FROM detections",
    "passages": "SELECT rowid AS rowid, * FROM main.events WHERE event LIKE 'vessel%'",
}


def grow(database: sqlite3.Connection) -> None:
    """Add the tables and columns that the file lacks."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        for name, table in TABLES.items():
            columns = ", ".join(f"{column} {sql}" for column, sql in table.columns.items())
            database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns}{table.ending}")
            present = _columns_in(database, name)
            for column, sql in table.columns.items():
                if column not in present:
                    database.execute(f"ALTER TABLE {name} ADD COLUMN {column} {sql}")
        for statement in _OTHERS:
            database.execute(statement)
        FORMAT.stamp_on(database)


def fill_in(database: sqlite3.Connection, names: Iterable[str]) -> None:
    """Make these tables look as they are now declared, to this connection alone. The file is left as it is."""
    for name in names:
        table, present = TABLES[name], _columns_in(database, name)
        if present >= table.columns.keys():
            continue
        columns = [each if each in present else f"{_default(sql)} AS {each}" for each, sql in table.columns.items()]
        if present:
            columns += ["rowid AS rowid"] * ("WITHOUT ROWID" not in table.ending)
            view = f"SELECT {', '.join(columns)} FROM main.{name}"
        else:
            view = _STAND_INS.get(name, f"SELECT {', '.join(columns)}, NULL AS rowid WHERE 0")
        database.execute(f"CREATE TEMP VIEW {name} AS {view}")


def _columns_in(database: sqlite3.Connection, table: str) -> set[str]:
    return {row[1] for row in database.execute(f"PRAGMA main.table_info({table})")}


def _default(sql: str) -> str:
    return match[1] if (match := re.search(r"DEFAULT (\w+)", sql)) else "NULL"
