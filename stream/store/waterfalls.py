"""Waterfall rows: how they are thinned in time, packed, and stacked into arrays. Frequency is never thinned."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import RealArray, decibels
from hydrotone.stream.core.kind import Gram
from hydrotone.stream.core.message import Message
from hydrotone.stream.store.rows import utc_at

_SILENCE_DB = -300.0
_NEPERS_PER_DB = math.log(10) / 10


def default_step_s(gram: Gram, seconds: float) -> float:
    """Seconds a row for this much audio. Each step divides the next, and the times at which they change."""
    step_s = 0.25 if seconds < 300 else 1.0 if seconds < 3600 else 5.0 if seconds < 21_600 else 10.0
    return gram.coarser * step_s


def waterfall_name(kind: str, beam: int) -> str:
    return f"{kind}-beam{beam}" if beam else kind


class PackedRow(NamedTuple):
    """A row as it is stored."""

    kind: str
    beam: int
    slot_s: float
    start_s: float
    end_s: float
    utc: float | None
    details: dict[str, Any]
    step_db: float
    levels: bytes

    def unpack(self, gram: Gram) -> "Row":
        low, high = np.frombuffer(zlib.decompress(self.levels), np.uint8).reshape(2, -1)
        steps = np.cumsum((low | high.astype(np.uint16) << 8).view(np.int16), dtype=np.int16)
        shape = (1, self.details["directions"], -1) if gram.fan else (len(gram.layers), -1)
        levels_db = steps.reshape(shape) * np.float32(self.step_db)
        return Row(self.kind, self.beam, gram, self.slot_s, self.start_s, self.end_s, self.utc, self.details, levels_db)


@dataclass
class Row:
    kind: str
    beam: int  # from 1, or 0 if it is of no beam
    gram: Gram
    slot_s: float  # names the row: the start of the period in which its messages ended
    start_s: float
    end_s: float
    utc: float | None  # of end_s
    details: dict[str, Any]  # the last message's other keys, such as the axis
    levels_db: RealArray  # layers by points, or by directions by points in a fan; an image is in dB too

    @property
    def grid(self) -> tuple[float, float, int]:
        """The first point, the step and the number of points. They are in Hz, or degrees for bearings."""
        unit = self.gram.unit
        return self.details[f"first_{unit}"], self.details[f"step_{unit}"], self.levels_db.shape[-1]

    def axis(self) -> RealArray:
        first, step, points = self.grid
        return first + step * np.arange(points)

    def pack(self, step_db: float) -> PackedRow:
        # Differences of neighbours are small, so their high bytes, set apart, compress to almost nothing.
        levels_db = np.fmin(np.fmax(self.levels_db, _SILENCE_DB), -_SILENCE_DB)  # NaN becomes silence too
        steps = np.rint(levels_db.ravel() / step_db).astype("<i2")
        steps[1:] -= steps[:-1].copy()
        packer = zlib.compressobj(strategy=zlib.Z_RLE)
        levels = b"".join(
            packer.compress(plane.tobytes()) + packer.flush(mode)
            for plane, mode in zip(steps.view(np.uint8).reshape(-1, 2).T, (zlib.Z_BLOCK, zlib.Z_FINISH), strict=True)
        )
        times = self.slot_s, self.start_s, self.end_s, self.utc
        return PackedRow(self.kind, self.beam, *times, self.details, step_db, levels)


class Thinner:
    """Averages the power of one kind's rows over fixed periods, so that levels and faint lines are kept.

    `step_s` is the period, and 0 keeps every row. Without one it suits the run's `seconds` or, if those are
    unknown too, lengthens as the run goes on.
    """

    def __init__(self, kind: str, beam: int, gram: Gram, step_s: float | None, seconds: float | None) -> None:
        self._names, self._gram = (kind, beam), gram
        self._step_s = default_step_s(gram, seconds) if step_s is None and seconds else step_s
        self._done: list[Row] = []
        self._open: Row | None = None  # its levels hold the sum of the powers so far
        self._count = 0
        self._changed = False

    def add(self, message: Message[Any]) -> None:
        gram, body = self._gram, vars(message.body)
        details = {key: value for key, value in body.items() if not isinstance(value, np.ndarray)}
        if not gram.image:
            levels = np.array([body[name] for name in gram.layers], np.float32)
            slot_s, span_s = self._slot_s(message.end_s), (message.start_s, message.end_s)
            row = Row(*self._names, gram, slot_s, *span_s, message.utc, details, levels)
            if self._step_s == 0:
                self._done.append(row)
            else:
                np.exp(np.multiply(levels, _NEPERS_PER_DB, out=levels), out=levels)
                self._extend(row, 1)
            return
        first_s, column_s = details.pop("first_s"), details.pop("step_s")
        powers = body[gram.layers[0]][:, None]
        edges_s = (first_s + (np.arange(len(powers) + 1) - 0.5) * column_s).tolist()
        for slot_s, group in groupby(range(len(powers)), key=lambda index: self._slot_s(edges_s[index + 1])):
            first, *rest = group
            stop = first + 1 + len(rest)
            utc = utc_at(edges_s[stop], message.end_s, message.utc)
            total = powers[first:stop].sum(axis=0, dtype=np.float32)
            row = Row(*self._names, gram, slot_s, edges_s[first], edges_s[stop], utc, details, total)
            self._extend(row, stop - first)

    def take(self, unfinished: bool = True) -> list[Row]:
        """The rows that changed since the last call. The last may be `unfinished`, and then comes again."""
        if unfinished:
            self._report()
        rows, self._done = self._done, []
        return rows

    def _extend(self, row: Row, count: int) -> None:
        if self._open and self._open.slot_s == row.slot_s:
            row.start_s = self._open.start_s
            row.levels_db += self._open.levels_db
            count += self._count
        else:
            self._report()
        self._open, self._count, self._changed = row, count, True

    def _report(self) -> None:
        if self._open and self._changed:
            self._done.append(replace(self._open, levels_db=decibels(self._open.levels_db / self._count)))
            self._changed = False

    def _slot_s(self, end_s: float) -> float:
        step_s = default_step_s(self._gram, end_s) if self._step_s is None else self._step_s
        return math.floor(end_s / step_s + 1e-6) * step_s if step_s else end_s


def strongest(rows: Iterable[Row]) -> Row:
    """One row with the highest level that each point reached."""
    first = last = next(rows := iter(rows))
    peak_db = first.levels_db.copy()
    for last in rows:
        np.maximum(peak_db, last.levels_db, out=peak_db)
    return replace(last, slot_s=first.slot_s, start_s=first.start_s, levels_db=peak_db)


@dataclass(frozen=True)
class Waterfall:
    """Rows of one kind, oldest first."""

    kind: str
    gram: Gram
    start_s: RealArray
    end_s: RealArray
    utc: RealArray  # of end_s; NaN if unknown
    axis: RealArray  # Hz, or degrees for bearings
    layers: dict[str, RealArray]  # time by point, or by direction by point in a fan, named as in the messages
    details: list[dict[str, Any]]  # for each row, the other keys of its last message

    @staticmethod
    def stack(rows: Iterable[Row]) -> "Waterfall | None":
        """None if there is no row."""
        stack = Stack()
        for row in rows:
            stack.add(row)
        return stack.waterfall() if stack.details else None

    def arrays(self) -> dict[str, RealArray]:
        """Everything but the details, by the names that users see."""
        first = self.details[0]
        angle_name = f"{first.get('axis', 'bearing')}_deg"
        axes = {angle_name if self.gram.unit == "deg" else "frequency_hz": self.axis}
        if self.gram.fan:
            axes[angle_name] = first["first_deg"] + first["step_deg"] * np.arange(first["directions"])
        times = {"time_s": (self.start_s + self.end_s) / 2, "start_s": self.start_s, "end_s": self.end_s}
        return times | {"utc": self.utc} | axes | self.layers


class Stack:
    """Gathers the rows of one kind. Each layer grows in place, so that the levels are never held twice."""

    def __init__(self) -> None:
        self.details: list[dict[str, Any]] = []
        self._times: list[tuple[float, float, float | None]] = []
        self._layers: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._first: Row

    def add(self, row: Row) -> None:
        if not self.details:
            self._first = row
        self.details.append(row.details)
        self._times.append((row.start_s, row.end_s, row.utc))
        for name, levels_db in zip(row.gram.layers, row.levels_db, strict=True):
            self._layers[name] += np.ascontiguousarray(levels_db, np.float32).data

    def waterfall(self) -> Waterfall:
        first = self._first
        shape = len(self.details), *first.levels_db.shape[1:]
        layers = {name: np.frombuffer(data, np.float32).reshape(shape) for name, data in self._layers.items()}
        if first.gram.image:
            layers = {
                name: np.where(db > _SILENCE_DB + 1, np.exp(db * _NEPERS_PER_DB), 0) for name, db in layers.items()
            }
        start_s, end_s, utc = np.array(self._times, float).T
        return Waterfall(first.kind, first.gram, start_s, end_s, utc, first.axis(), layers, self.details)
