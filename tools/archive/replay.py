"""Runs the stages that come after the join on the joined rows. What they make may depend on hours of the past."""

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from hydrotone.stream.core.kinds import EVENTS, TONALS, StreamEvent, Tonals
from hydrotone.stream.core.lines import Detection
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import END, End
from hydrotone.stream.net import wire
from hydrotone.stream.net.bodies import typed
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.flow import Flow
from hydrotone.stream.stages.graph import Graph
from hydrotone.stream.stages.registry import CARRIED
from hydrotone.stream.stages.track_events import OpenTracks
from hydrotone.stream.store.digest import Batch, Digest
from hydrotone.stream.store.rows import Event, utc_at
from hydrotone.tools.archive.chunks import Chunk


class Replay:
    """The stages get the first `tonals` of each second, the starts and ends of tracks, gaps, and what is carried."""

    def __init__(self, settings: Settings, run: str, seconds: float | None) -> None:
        self._run = run
        self._flow = Flow([step for step in Graph(settings).steps if step.after_join])
        self._digest = Digest(settings, seconds)
        self._tracks = OpenTracks()
        self._reached_s: float | None = None
        self._end: Message[End] | None = None

    def add(self, chunk: Chunk, going_on: Iterable[int]) -> list[Batch]:
        """Take a chunk with its joined numbers. Of the earlier tracks, all but those `going_on` have ended."""
        first, last = chunk.batches[0], chunk.batches[-1]
        if self._reached_s is not None and chunk.first_s is not None and chunk.first_s > self._reached_s:
            utc = utc_at(chunk.first_s, first.end_s, first.utc)
            first.events.insert(0, Event("gap", self._reached_s, chunk.first_s, utc, {}))  # longer than the lead-in
        self._reached_s = chunk.last_s or self._reached_s
        self._end = end = Message(END.name, self._run, last.end_s, last.end_s, last.utc, 0.0, End())
        self._tell(self._tracks.keep(going_on, end))

        lines: dict[float, list[Detection]] = defaultdict(list)
        messages: list[Message[Any]] = []
        for batch in chunk.batches:
            messages += (self._message(EVENTS.name, *gap[1:4], StreamEvent("gap")) for gap in batch.events)
            for row in batch.detections:
                messages += self._tracks.see([row], end)
                row.age_s = round(row.end_s - self._tracks.began_s[row.track], 9)
                lines[row.end_s].append(row)
        for start_s, end_s, utc, level_db, calibrated_db in chunk.windows:
            body = Tonals(lines[end_s], level_db, calibrated_db)
            messages.append(self._message(TONALS.name, start_s, end_s, utc, body))
        timed = [(message.end_s, message) for message in messages]
        for came_s, frames in chunk.carried:
            message = wire.decode(frames).message
            timed.append((came_s, typed(message, CARRIED[message.kind])))
        self._tell(message for _, message in sorted(timed, key=itemgetter(0)))
        return self._digest.take()

    def finish(self) -> list[Batch]:
        if self._end:
            self._tell([*self._tracks.keep((), self._end), self._end])
        return self._digest.take()

    def _tell(self, messages: Iterable[Message[Any]]) -> None:
        for message in self._flow.through(messages):
            is_in_chunk = message.kind in (TONALS.name, *CARRIED) or getattr(message.body, "event", None) == "gap"
            if message.kind in self._digest.takes and not is_in_chunk:
                self._digest.add(message)

    def _message(self, kind: str, start_s: float, end_s: float, utc: float | None, body: object) -> Message[Any]:
        return Message(kind, self._run, start_s, end_s, utc, 0.0, body)
