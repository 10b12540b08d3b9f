"""How an archive is cut, and what a worker makes of one chunk."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import msgpack
from threadpoolctl import threadpool_limits

from hydrotone.stream.core.clock import Reading
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.flagged import FlaggedSeconds, flags_in
from hydrotone.stream.core.kind import Gram
from hydrotone.stream.core.kinds import Tonals
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.core.message import Message
from hydrotone.stream.inputs.recordings.report import InputReport
from hydrotone.stream.inputs.sources.files import FileSource
from hydrotone.stream.net import wire
from hydrotone.stream.offline import FLUSH_S
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.graph import Graph
from hydrotone.stream.stages.pace import is_due
from hydrotone.stream.stages.pipeline import process
from hydrotone.stream.stages.registry import CARRIED
from hydrotone.stream.stages.vessels import PERIOD_S
from hydrotone.stream.store.digest import Batch, Digest
from hydrotone.stream.store.rows import Event, Record, utc_at
from hydrotone.stream.store.waterfalls import PackedRow, default_step_s

LONGEST_S = 1800.0  # of audio in a chunk: the most that a lost worker wastes
_SLACK_S = 1e-6


def plan(source: FileSource, settings: Settings, workers: int, longest_s: float = LONGEST_S) -> list[float]:
    """The times of the chunks' edges. Each chunk has about as much audio, and each worker as many chunks."""
    graph, audio_s = Graph(settings), source.seconds or 0
    count = workers * math.ceil(audio_s / (workers * longest_s))
    chunk_s = max(audio_s / count, graph.lead_in_s / 4)  # a shorter one would be nearly all lead-in
    # An edge splits neither a waterfall row nor a second.
    grams = [kind.kept for step in graph.steps for kind in step.spec.makes if isinstance(kind.kept, Gram)]
    steps_s = [settings.waterfall_step or default_step_s(gram, audio_s) for gram in grams]
    grid_s = math.lcm(1000, *(max(round(1000 * step_s), 1) for step_s in steps_s)) / 1000
    first_s, last_s = (index / source.rate for index in source.span)
    edges_s, passed_s, due_s = [math.floor(first_s / grid_s) * grid_s], 0.0, chunk_s
    for piece in source.pieces:
        start_s = max(piece.first_index / source.rate, first_s)
        length_s = max(min((piece.first_index + piece.samples) / source.rate, last_s) - start_s, 0)
        while due_s < min(passed_s + length_s, audio_s - chunk_s / 2):
            edges_s.append(math.floor((start_s + due_s - passed_s) / grid_s) * grid_s)
            due_s += chunk_s
        passed_s += length_s
    return sorted({*edges_s, last_s + 1})


class Window(NamedTuple):
    """A `tonals` message without its lines, which are among the chunk's detections."""

    start_s: float
    end_s: float
    utc: float | None
    broadband_db: float
    broadband_db_re_1upa: float | None = None


@dataclass
class Chunk:
    """The results from `start_s` up to `stop_s`, with track and family numbers of its own."""

    start_s: float
    stop_s: float
    first_s: float | None = None  # where its first window began, lead-in included
    last_s: float | None = None  # where the last of its own windows ended
    lead_in: list[Detection] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)  # with no event but gaps
    windows: list[Window] = field(default_factory=list)  # the first of each second
    # Messages of the kinds in CARRIED, as on the wire. Some come seconds late, so each has the time at which it came.
    carried: list[tuple[float, list[bytes]]] = field(default_factory=list)
    flagged: list[tuple[tuple[int, str], int]] = field(default_factory=list)  # the items of its FlaggedSeconds
    report: InputReport = field(default_factory=InputReport)

    def owns(self, time_s: float) -> bool:
        return self.start_s <= time_s + _SLACK_S < self.stop_s

    def keep(self, batch: Batch) -> None:
        """Add its own share of a batch."""
        self.lead_in += [row for row in batch.detections if row.end_s + _SLACK_S < self.start_s]
        start_s, end_s = (min(max(time_s, self.start_s), self.stop_s) for time_s in (batch.start_s, batch.end_s))
        own = Batch(batch.run, start_s, end_s, utc_at(end_s, batch.end_s, batch.utc))
        own.detections = [row for row in batch.detections if self.owns(row.end_s)]
        own.events = [event for event in batch.events if event.event == "gap" and self.owns(event.end_s)]
        own.waterfalls = [row for row in batch.waterfalls if self.owns(row.slot_s)]
        own.records = [record for record in batch.records if self.owns(record.end_s)]
        own.clock = [reading for reading in batch.clock if self.owns(reading.time_s)]
        if own.detections or own.events or own.waterfalls or own.records or own.clock:
            self.batches.append(own)

    def see_window(self, message: Message[Tonals], settings: Settings) -> None:
        if self.first_s is None:
            self.first_s = message.start_s
        if self.owns(message.end_s):
            self.last_s = message.end_s
            if is_due(message.end_s, settings, PERIOD_S):
                levels_db = message.body.broadband_db, message.body.broadband_db_re_1upa
                self.windows.append(Window(message.start_s, message.end_s, message.utc, *levels_db))

    def pack(self) -> bytes:
        return bytes(msgpack.packb(self, default=_plain, unicode_errors="surrogateescape"))

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        fields = msgpack.unpackb(data, unicode_errors="surrogateescape")
        fields["lead_in"] = [Detection(**row) for row in fields["lead_in"]]
        fields["windows"] = list(map(Window._make, fields["windows"]))
        fields["batches"] = [_batch(**batch) for batch in fields["batches"]]
        fields["report"] = InputReport(**fields["report"])
        return cls(**fields)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else vars(value)


def _batch(
    detections: list[Any], events: list[Any], waterfalls: list[Any], records: list[Any], clock: list[Any], **span: Any
) -> Batch:
    batch = Batch(**span)
    batch.detections += (Detection(**row) for row in detections)
    batch.events += map(Event._make, events)
    batch.waterfalls += map(PackedRow._make, waterfalls)
    batch.records += map(Record._make, records)
    batch.clock += map(Reading._make, clock)
    return batch


def audio_for(start_s: float, stop_s: float, source: FileSource, settings: Settings) -> FileSource:
    """The chunk with its lead-in, and with enough after it to finish its last rows."""
    after_s = max(5 + 4 * settings.window, 3 / settings.rtfm_resolution)
    lead_in_s = Graph(settings).lead_in_s
    first_s, last_s = math.floor(start_s - lead_in_s), stop_s + after_s
    if not source.cut(round(stop_s * source.rate), round(stop_s * source.rate) + 1).seconds:
        last_s += lead_in_s  # the edge lies in a gap, and a long row such as a minute's levels may go on after it
    return source.cut(round(first_s * source.rate), round(last_s * source.rate))


def analyse(
    start_s: float, stop_s: float, audio: FileSource, settings: Settings, run: str, archive_s: float | None
) -> bytes:
    """A worker's task: one packed chunk."""
    for piece in audio.pieces:
        if not piece.path.exists():  # or it would pass for a damaged file, and be skipped
            raise UserError(f"a worker cannot find {piece.path}: give every worker the files at the same path")
    chunk, flagged = Chunk(start_s, stop_s), FlaggedSeconds()
    digest, taken_s, heard_s = Digest(settings, archive_s), -math.inf, 0.0
    with threadpool_limits(1):
        for message in process(audio, settings, run, chunk=True):
            if message.kind in digest.takes:
                digest.add(message)
            if message.kind == "health" and chunk.owns(message.end_s):
                flagged.update(flags_in(message))
            if message.kind in CARRIED and chunk.owns(came_s := heard_s or message.end_s):
                chunk.carried.append((came_s, wire.encode(message, "chunk", 0)))
            if message.kind != "tonals":
                continue
            heard_s = message.end_s
            chunk.see_window(message, settings)
            if message.end_s >= taken_s + 6 * FLUSH_S:
                taken_s = message.end_s
                for batch in digest.take():
                    chunk.keep(batch)
    for batch in digest.take():
        chunk.keep(batch)
    chunk.flagged = list(flagged.items())
    chunk.report = InputReport(warnings=audio.warnings, incomplete=audio.report.incomplete)
    return chunk.pack()
