"""How a kind of message is declared. Routes, checks at the wire, the store, exports and panels follow from it."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, get_args, get_type_hints

import numpy as np
from pydantic_core import CoreSchema, core_schema

from hydrotone.algorithms.arrays import BoolArray, ComplexArray, IntArray, RealArray

if TYPE_CHECKING:
    from hydrotone.stream.core.message import Message

Body = TypeVar("Body")
Columns = dict[str, type]  # each is float, int, bool or str
TIME_COLUMNS: Columns = {"start_s": float, "end_s": float, "utc": float}

# Every message has these on the wire, beside the keys of its body.
HEADER_KEYS = frozenset({"v", "run", "seq", "start_s", "end_s", "utc", "captured", "kind", "stream"})
_DTYPE_KINDS: dict[Any, str] = {RealArray: "f", ComplexArray: "c", IntArray: "iu", BoolArray: "b"}


class Shape:
    """Names an array's axes, as in `Annotated[RealArray, Shape("time", "points")]`. In one body a name has one size."""

    def __init__(self, *axes: str) -> None:
        self.axes = axes

    def __get_pydantic_core_schema__(self, array_type: Any, _: object) -> CoreSchema:
        def check(array: object, info: core_schema.ValidationInfo[dict[str, int]]) -> object:
            if not isinstance(array, np.ndarray) or array.dtype.kind not in _DTYPE_KINDS[array_type]:
                raise ValueError("it is not an array of the declared type")
            sizes = zip(self.axes, array.shape, strict=False)
            if array.ndim != len(self.axes) or any(info.context.setdefault(axis, n) != n for axis, n in sizes):
                raise ValueError(f"its shape {array.shape} does not fit {' by '.join(self.axes)}")
            return array

        return core_schema.with_info_plain_validator_function(check)


@dataclass(frozen=True)
class Gram:
    """Keeps a kind as a waterfall. Its body has the `layers`, and an axis: `first_hz` and `step_hz`, or `_deg`.

    A body with an integer `beam` makes a waterfall for each beam.
    """

    title: str
    layers: tuple[str, ...] = ("level_db", "floor_db")  # arrays in dB, with a value for each point
    unit: Literal["hz", "deg"] = "hz"
    image: bool = False  # the one layer is a power instead, time by point, timed by `first_s` and `step_s`
    coarser: int = 1  # its stored rows are this many times longer than the usual ones
    fan: bool = False  # the one layer is directions by points; the body's `directions` says how many

    def __post_init__(self) -> None:
        if isinstance(self.layers, str):
            raise ValueError(f"the layers of {self.title} must be a tuple of names, such as ({self.layers!r},)")


@dataclass(frozen=True)
class Table:
    """Keeps a kind as the rows of a table. By default a message is one row: `start_s`, `end_s`, `utc` and its keys.

    For other rows give both `rows` and `columns`. A row may have further columns, of numbers.
    """

    rows: Callable[["Message[Any]"], Iterable[Mapping[str, Any]]] | None = None
    columns: Columns = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Kind(Generic[Body]):
    """`body` is a dataclass of numbers, text, arrays, lists and other such classes. A private kind is not published."""

    name: str
    body: type[Body]
    kept: Gram | Table | None = None
    public: bool = True

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,31}", self.name):
            raise ValueError(f"{self.name!r} cannot name a kind: use up to 32 small letters, digits and underscores")
        keys = set(keys_of(self.body)) if is_dataclass(self.body) else set()
        if taken := keys & HEADER_KEYS:
            raise ValueError(f"the body of {self.name} has the key {min(taken)}, as every message does: rename it")
        if self.kept and not self.public:
            raise ValueError(f"{self.name} is kept, so it must be public")
        if isinstance(gram := self.kept, Gram):
            needed = {*gram.layers, f"first_{gram.unit}", f"step_{gram.unit}", *["first_s", "step_s"] * gram.image}
            if missing := needed - keys:
                raise ValueError(f"{self.name} is kept as a waterfall, so its body needs {', '.join(sorted(missing))}")
        if isinstance(self.kept, Table) and not set(self.columns().values()) <= {float, int, bool, str}:
            raise ValueError(f"the table of {self.name} can hold only numbers and text: give it `rows` and `columns`")

    def columns(self) -> Columns:
        """Those of its table."""
        if isinstance(self.kept, Table) and self.kept.rows:
            return self.kept.columns
        return TIME_COLUMNS | columns_of(self.body)


def keys_of(body_type: Any) -> list[str]:
    return [each.name for each in fields(body_type)]


def columns_of(row_type: type) -> Columns:
    """The name and type of each field, whether or not it may be None."""
    hints = get_type_hints(row_type)
    return {name: get_args(hint)[0] if type(None) in get_args(hint) else hint for name, hint in hints.items()}
