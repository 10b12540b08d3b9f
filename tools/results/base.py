"""What the page needs of one stream, whether it is live or stored."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from hydrotone.algorithms.arrays import BoolArray
from hydrotone.stream.store.passages import Passage
from hydrotone.stream.store.rows import Record
from hydrotone.tools.results.gaps import Gaps
from hydrotone.tools.results.grams import Axis, Records, Rows
from hydrotone.tools.results.panels import Panel

MAX_VESSELS = 1000  # in the page's list

_NUMBERS = ("track", "frequency_hz", "level_db", "level_db_re_1upa", "snr_db", "age_s", "family", "fundamental_hz")
_DIRECTIONS = ("bearing_deg", "elevation_deg")
_WORDS = ("method", "ambiguity")
LINE = np.dtype(
    [(name, "f8") for name in ("utc", "end_s", *_NUMBERS)]
    + [(name, "f4") for name in _DIRECTIONS]
    + [(name, "S8") for name in _WORDS]
)
SOURCE = np.dtype([("end_s", "f8"), ("source", "f8")] + [(name, "f4") for name in (*_DIRECTIONS, "snr_db", "lines")])


def records(dtype: np.dtype[np.void], rows: Iterable[Mapping[str, Any]]) -> Records:
    """In which an unknown number is NaN and an unknown word is empty."""
    names = dtype.names or ()
    return np.array(
        [tuple(row.get(name) or "" if name in _WORDS else row.get(name) for name in names) for row in rows], dtype
    )


def lasting_s(settings: Mapping[str, Any]) -> float:
    """A track is present for this long after a line. The store keeps one a second, or one a stride."""
    return 1.5 + float(settings.get("stride", 0))


@dataclass(frozen=True)
class GramInfo:
    panel: Panel
    axis: Axis
    newest_s: float
    fan: Axis | None = None  # the directions, if it has a row for each


class View(NamedTuple):
    start_s: float
    end_s: float
    low_hz: float = -math.inf
    high_hz: float = math.inf
    picked: int | None = None  # a track that is listed however crowded the view is


class Listed(NamedTuple):
    """Of the `total` tracks in a view: those present at its end, and then the longest."""

    last: Records  # the last LINE of each, up to the view's end
    present: BoolArray
    total: int


class Results(Protocol):
    """`beam` is the number of a source, the index of a direction in a fan, or else 0."""

    @property
    def run(self) -> str:
        """Changes when the times start again."""

    @property
    def edition(self) -> int:
        """Changes when rows that were shown before may now be different."""

    @property
    def extent_s(self) -> tuple[float, float]:
        """The first and last times that can be shown."""

    @property
    def grams(self) -> Mapping[str, GramInfo]: ...

    @property
    def gaps(self) -> Gaps: ...

    def notes(self, gram: str, time_s: float, beam: int = 0) -> dict[str, Any]:
        """What is known of the other keys of the gram's message at that time, such as the shaft rate."""

    def rows(self, gram: str, start_s: float, end_s: float, row_s: float, beam: int = 0) -> Iterable[Rows]:
        """Batches that cover the span, with no more detail than rows of `row_s` need. The newest comes last."""

    def fan_at(self, gram: str, time_s: float) -> Rows | None:
        """A row for each direction, all of that time."""

    def tracks(self, view: View, most: int) -> Listed: ...

    def lines(self, start_s: float, end_s: float, step_s: float) -> Records:
        """LINE records, about `step_s` apart or closer for each track. A track briefer than that may have none."""

    def sources(self, start_s: float, end_s: float, step_s: float) -> Records:
        """SOURCE records in the same way, and those of the last message in the span."""

    def vessels(self) -> list[Passage]:
        """Oldest first."""

    def vessel_lines(self, passage: Passage) -> tuple[list[float], list[float]]:
        """Their frequencies and levels."""

    def records(self, time_s: float) -> list[Record]:
        """For each kind that is kept as a table, its last row up to that time."""

    def utc_at(self, time_s: float) -> float | None: ...

    def health(self) -> dict[str, Any]:
        """Keys of a `status` message. Its `state` may also be `silent` or `stored`."""
