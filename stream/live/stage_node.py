"""The nodes that put stages behind ZeroMQ: the processors, and the recorder."""

import time
from collections import deque
from collections.abc import Collection, Iterator
from typing import Any

from hydrotone.stream.core import system
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import End
from hydrotone.stream.live.runs import Ends, Processor
from hydrotone.stream.live.transport import POLL_MS, SHORT_QUEUE, TAP_QUEUE, Inbox
from hydrotone.stream.live.vitals import Vitals
from hydrotone.stream.settings.source import is_live
from hydrotone.stream.stages.graph import Graph
from hydrotone.stream.stages.registry import MAIN, NODES_WITH_KERNELS

MAIN_BACKLOG_S = 2.0
SIDE_BACKLOG_S = 1.0
FLUSH_S = 0.25


class Backlog:
    """Messages that wait their turn. Once the oldest is `limit_s` behind the newest, all the waiting audio goes.

    Dropping only the oldest would leave a gap after every message, and so no whole window.
    """

    def __init__(self, limit_s: float, sheddable: Collection[str]) -> None:
        self.waiting: deque[Message[Any]] = deque()
        self._limit_s, self._sheddable = limit_s, sheddable

    def add(self, message: Message[Any]) -> int:
        """Returns how many strides of audio were dropped."""
        dropped: list[Message[Any]] = []
        if self.waiting and message.captured - self.waiting[0].captured > self._limit_s:
            dropped = [old for old in self.waiting if old.kind in self._sheddable]
            self.waiting = deque(old for old in self.waiting if old.kind not in self._sheddable)
        self.waiting.append(message)
        kinds = [old.kind for old in dropped]
        return kinds.count("band") or len(kinds)


def run_processor(vitals: Vitals) -> None:
    node, settings = vitals.report.node, vitals.settings
    if node in NODES_WITH_KERNELS:
        from hydrotone.stream.stages.pipeline import warm_up  # here, so that the other nodes do not load Numba

        warm_up(settings, [node])
    steps = Graph(settings).nodes[node]
    backlog = None
    if is_live(settings):
        backlog = Backlog(MAIN_BACKLOG_S if node == MAIN else SIDE_BACKLOG_S, {k for step in steps for k in step.takes})
        if node != MAIN:
            system.lower_priority()  # so that the side lanes fall behind, and shed, before the tonals do
    processor = Processor(vitals, steps)
    for message in _arrivals(vitals, backlog):
        if message:
            processor.take(message)


def run_recorder(vitals: Vitals) -> None:
    from hydrotone.stream.store.recorder import Recorder

    recorder, report = Recorder(vitals.settings, memo=vitals.memo), vitals.report
    ends = Ends(vitals)
    flushed = time.monotonic()
    try:
        for message in _arrivals(vitals, None):
            if message and message.run != report.run:
                ends.begin(message.run)
            if message and isinstance(message.body, End):
                if ends.is_last(message.body):
                    recorder.flush()
                    report.state = "ended"
            elif message and message.kind in recorder.takes:
                try:
                    recorder.process(message)
                except UserError:
                    raise
                except Exception as error:  # as in the `rows` of a user's table
                    vitals.fail(f"recorder of {message.kind}", message.end_s, error)
            if time.monotonic() - flushed > FLUSH_S:
                recorder.flush()
                flushed = time.monotonic()
                vitals.warn(recorder.warnings)
    finally:
        recorder.close()


def _arrivals(vitals: Vitals, backlog: Backlog | None) -> Iterator[Message[Any] | None]:
    """The node's input, or None when nothing came for a moment, until it is told to stop."""
    node = vitals.report.node
    inbox = Inbox(vitals.network, vitals.plan.inboxes[node], TAP_QUEUE if backlog else SHORT_QUEUE, vitals.reject)

    def receive(timeout_ms: int) -> Message[Any] | None:
        received = inbox.receive(timeout_ms)
        if received and received.stream != vitals.settings.name:
            vitals.reject(f"it is of another stream, {received.stream[:64]!r}")
            return None
        return received.message if received else None

    vitals.ready()
    while vitals.tick():
        if not backlog:
            yield receive(POLL_MS)
            continue
        while message := receive(0 if backlog.waiting else POLL_MS):
            if dropped := backlog.add(message):
                vitals.shed(node, dropped)
        yield backlog.waiting.popleft() if backlog.waiting else None
