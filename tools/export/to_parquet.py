"""The tables as Parquet files, unrounded."""

from itertools import islice
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from hydrotone.stream.store.reader import Store
from hydrotone.tools.export.tables import tables, unit_of

_GROUP_ROWS = 100_000
_TYPES = {int: pa.int64(), float: pa.float64(), str: pa.string(), bool: pa.bool_()}
_TIME = pa.timestamp("us", "UTC")


def _type_of(column: str, kind: type) -> pa.DataType:
    return _TIME if unit_of(column) == "utc" else _TYPES[kind]


def write(store: Store, folder: Path) -> None:
    for table in tables(store):
        schema = pa.schema({name: _type_of(name, kind) for name, kind in table.columns.items()})
        with parquet.ParquetWriter(folder / f"{table.name}.parquet", schema) as writer:
            while rows := list(islice(table.rows, _GROUP_ROWS)):
                arrays = [
                    [None if utc is None else round(utc * 1e6) for utc in values] if field.type == _TIME else values
                    for field, values in zip(schema, zip(*rows, strict=True), strict=True)
                ]
                writer.write_table(pa.table(arrays, schema=schema))
