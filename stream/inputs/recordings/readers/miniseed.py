"""miniSEED 2 and 3, as cabled observatories publish it, through libmseed. Each record is dated."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from hydrotone.algorithms.arrays import IntArray, RealArray
from hydrotone.stream.core import system
from hydrotone.stream.inputs.recordings.header import FINE_JITTER_S, Clock, Header, Request, Run, UnreadableError
from hydrotone.stream.inputs.samples import decode

if TYPE_CHECKING:
    from pymseed import MS3TraceList
    from pymseed.mstracelist import MS3TraceID

# Version 3 has a mark. Version 2 has a sequence number, a quality code, and four codes that name the channel.
_RECORD = re.compile(rb"MS\x03|[\d \0]{6}[DRQM][ \0][\w \0-]{12}(?:\x07.|.\x07|\x08.|.\x08)", re.DOTALL)
_PRESSURE = re.compile(r"_D_\w*$")  # the instrument code of hydrophones


def is_record(head: bytes) -> bool:
    return bool(_RECORD.match(head))


@contextmanager
def _traces(path: Path | str, record_list: bool = False) -> Iterator["MS3TraceList"]:
    try:
        import pymseed
    except ModuleNotFoundError:
        raise UnreadableError("it is miniSEED. Install hydrotone's miniseed extra") from None
    system.let_c_open_any_name()
    try:
        with pymseed.MS3TraceList(path, record_list=record_list, skip_not_data=True) as traces:
            yield traces
    except (pymseed.MiniSEEDError, UnicodeDecodeError) as error:
        raise UnreadableError(f"it cannot be decoded ({error})") from None


class _Channel(NamedTuple):
    source: str
    segments: list[tuple[int, int, int]]  # of each in turn: its index, its samples, and how many of them are repeats


def read_header(path: str) -> Header:
    """Its channels are the hydrophones with the highest rate or, if there are none, all that have that rate."""
    with _traces(path) as traces:
        sampled = [trace for trace in traces if trace[0].samprate > 0]  # the others are logs
        if not sampled:
            raise UnreadableError("it holds no samples")
        chosen = [trace for trace in sampled if _PRESSURE.search(trace.sourceid)] or sampled
        rate = max(trace[0].samprate for trace in chosen)
        chosen = [trace for trace in chosen if trace[0].samprate == rate]
        start_ns = min(trace.earliest for trace in chosen)
        # Channels must stay in step to the sample. One alone may jitter.
        jitter_s = FINE_JITTER_S if len(chosen) == 1 else 0.0
        channels = [_channel(trace, start_ns, rate, jitter_s) for trace in chosen]
        others = [trace.sourceid for trace in sampled if all(trace.sourceid != each.source for each in channels)]
    runs = _covered(channels)
    series = " ".join(channel.source for channel in channels)
    clock = Clock(datetime.fromtimestamp(0, UTC) + timedelta(microseconds=start_ns // 1000), True, True, series)
    warning = f"only {series} is read, and not {', '.join(others)}" if others else ""
    samples = sum(run.samples for run in runs)
    return Header(rate, len(channels), samples, MiniSeed(channels, runs), warning, runs=runs, clock=clock)


def _channel(trace: "MS3TraceID", start_ns: int, rate: float, jitter_s: float) -> _Channel:
    segments, reached = [], None
    for segment in trace:
        if abs(segment.samprate / rate - 1) > 1e-4:  # libmseed's own tolerance
            raise UnreadableError(f"its rate changes from {rate:g} Hz to {segment.samprate:g} Hz")
        index = round((segment.starttime - start_ns) * rate / 1e9)
        if reached is not None and abs(index - reached) <= jitter_s * rate:
            index = reached
        segments.append((index, segment.samplecnt, max(0, (reached or 0) - index)))
        reached = max(reached or 0, index + segment.samplecnt)
    return _Channel(trace.sourceid, segments)


def _covered(channels: list[_Channel]) -> tuple[Run, ...]:
    """Where any channel has samples."""
    runs: list[Run] = []
    for index, samples, _ in sorted(segment for channel in channels for segment in channel.segments):
        if runs and index <= runs[-1].stop:
            runs[-1] = replace(runs[-1], samples=max(runs[-1].samples, index + samples - runs[-1].index))
        else:
            runs.append(Run(index, runs[-1].first + runs[-1].samples if runs else 0, samples))
    return tuple(runs)


@dataclass(frozen=True, slots=True, eq=False)
class MiniSeed:
    channels: list[_Channel]
    runs: tuple[Run, ...]

    def read(self, request: Request) -> Iterator[RealArray]:
        """Silence stands in for a channel that has a gap while another has none."""
        run = self.runs[bisect_right(self.runs, request.first, key=lambda run: run.first) - 1]
        shift = run.index - run.first
        timed = request._replace(first=request.first + shift, stop=request.stop + shift)
        with request.path.open("rb") as file:
            columns = [_column(_records(file, table, timed), timed) for table in _tables(self, request.path)]
            yield from map(np.column_stack, zip(*columns, strict=True))


@lru_cache(1)  # a file is read a run at a time, and may have thousands
def _tables(decoder: MiniSeed, path: Path) -> list[IntArray]:
    """For each channel, its records in the order of time by: the index, how many samples are repeats, the stop index,
    and the offset and size in bytes."""
    tables: list[IntArray] = []
    with _traces(path, record_list=True) as traces:
        for source, segments in decoder.channels:
            rows = []
            for segment, (index, samples, repeats) in zip(traces.get_traceid(source) or (), segments, strict=False):
                first, stop = index + repeats, index + samples  # a file that is being written may have more by now
                for pointer in segment.recordlist or ():
                    record = pointer.record
                    if first < (end := index + record.samplecnt) <= stop:
                        rows.append((index, max(first - index, 0), end, pointer.fileoffset, record.reclen))
                    index = end
            tables.append(np.array(rows, np.int64).reshape(-1, 5))
    return tables


def _records(file: BinaryIO, table: IntArray, request: Request) -> Iterator[tuple[int, RealArray]]:
    """The index and the samples of each record from the request's start on."""
    import pymseed

    for index, repeats, _, offset, size in table[np.searchsorted(table[:, 2], request.first, "right") :]:
        file.seek(offset)
        try:
            record = pymseed.MS3Record.parse(file.read(size), unpack_data=True)
        except pymseed.MiniSEEDError:
            record = None
        if record is None or record.sampletype not in ("i", "f", "d"):
            request.report.skip_part(request.path.name, "silence stands in for records that are damaged")
            continue
        values = record.np_datasamples[repeats:]
        yield int(index + repeats), decode(values.tobytes(), values.dtype.str)


def _column(records: Iterator[tuple[int, RealArray]], request: Request) -> Iterator[RealArray]:
    record = next(records, None)
    for first, stop in request.spans():
        column = np.zeros(stop - first, np.float32)
        while record and record[0] < stop:
            index, values = record
            part = values[max(first - index, 0) : stop - index]
            column[max(index - first, 0) :][: len(part)] = part
            if index + len(values) > stop:
                break
            record = next(records, None)
        yield column
