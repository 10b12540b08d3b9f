"""A CSV file for each table."""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from hydrotone.stream.core.times import utc_text
from hydrotone.stream.store.reader import Store
from hydrotone.tools.export.tables import Table, tables, unit_of

_DECIMALS = {"s": 6, "hz": 4, "db": 2, "1upa": 2, "deg": 2}  # by the unit that ends a column's name


def write(store: Store, folder: Path) -> None:
    for table in tables(store):
        write_text(table, folder / f"{table.name}.csv", ",")


def write_text(table: Table, path: Path, delimiter: str) -> None:
    formats = [_format(name, kind) for name, kind in table.columns.items()]
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(table.columns)
        for row in table.rows:
            writer.writerow(["" if value is None else show(value) for show, value in zip(formats, row, strict=True)])


def _format(name: str, kind: type) -> Callable[[Any], object]:
    unit = unit_of(name)
    if unit == "utc":
        return partial(utc_text, milliseconds=True)
    if kind is float and unit in _DECIMALS:
        return lambda value: round(float(value), _DECIMALS[unit])
    if kind is float:
        return lambda value: float(f"{value:.7g}")
    return _text if kind is str else int


def _text(value: str) -> str:
    """A spreadsheet would run some beginnings as a formula."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
