"""The node that owns the public socket. It passes results on, and publishes each stream's `status`."""

import copy
import logging
import time
from collections import Counter
from dataclasses import replace
from typing import Any

import zmq

from hydrotone.stream.core.kinds import EVENTS, STATUS, TONALS, Status, StreamEvent
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import END, HEALTH
from hydrotone.stream.live.alarms import Alarms
from hydrotone.stream.live.audience import Audience
from hydrotone.stream.live.metrics import serve_metrics
from hydrotone.stream.live.reports import REPORT, ROLL, NodeReport, Roll
from hydrotone.stream.live.status import StreamStatus
from hydrotone.stream.live.transport import SHORT_QUEUE, Inbox, result_queue
from hydrotone.stream.live.vitals import Vitals
from hydrotone.stream.net import wire
from hydrotone.stream.stages.registry import find_kind

log = logging.getLogger(__name__)

MAX_STREAMS = 64
STATUS_S = 1.0
TURN_S = 0.05
REJOIN_S = 0.4
LINGER_MS = 5000


def run(vitals: Vitals) -> None:
    bus = Bus(vitals)
    vitals.ready()
    while vitals.tick():
        bus.turn()
    bus.close()


class Bus:
    def __init__(self, vitals: Vitals) -> None:
        settings = vitals.settings
        self._vitals = vitals
        self._public = vitals.network.socket(zmq.XPUB)
        self._public.sndhwm = result_queue(settings)  # past it, only the slow subscriber loses messages
        self._public.maxmsgsize = 4096  # subscribers send nothing but their topics
        self._audience = Audience(self._public)
        vitals.network.listen_for_subscribers(self._public, settings.publish)
        if vitals.report.restarts:
            time.sleep(REJOIN_S)  # results have queued meanwhile: let the subscribers reconnect before they come
        self._inbox = Inbox(vitals.network, vitals.plan.inboxes["bus"], SHORT_QUEUE, vitals.reject)
        self._strangers = self._inbox.socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL)
        self._streams: dict[str, StreamStatus] = copy.deepcopy(vitals.memo.get("streams", {})) or {
            settings.name: StreamStatus(vitals.plan.awaited)
        }
        self._published: dict[str, Message[Status]] = {}
        self._rejoined = set(vitals.memo.get("streams", ()))
        self._seq: Counter[tuple[str, str]] = Counter()
        self._status_due = time.monotonic()
        self._alarms = Alarms(settings.on_event) if settings.on_event else None
        if settings.metrics:
            serve_metrics(settings.metrics, self._published.copy)

    def turn(self) -> None:
        until = time.monotonic() + TURN_S
        while (left_s := until - time.monotonic()) > 0:
            if received := self._inbox.receive(round(1000 * left_s) + 1):
                try:
                    self._take(received.message, received.stream)
                except ValueError as error:
                    self._vitals.reject(f"{received.message.kind}: {error}")
        self._audience.update()
        self._notice_strangers()
        if time.monotonic() >= self._status_due:
            self._status_due = max(self._status_due + STATUS_S, time.monotonic() + STATUS_S / 2)
            for stream in self._streams:
                self._publish_status(stream)
            self._vitals.memo["streams"] = copy.deepcopy(self._streams)

    def close(self) -> None:
        self._vitals.silence()
        self._public.disable_monitor()
        self._inbox.socket.disable_monitor()
        self._public.close(linger=LINGER_MS)
        self._vitals.network.finish()
        if self._alarms:
            self._alarms.close()

    def _notice_strangers(self) -> None:
        """Every node reports to the bus, so this is where one with the wrong key shows."""
        while self._strangers.poll(0):
            self._strangers.recv_multipart()
            log.warning("refused a node with another key: start all nodes as one user, or give all the same --keys")

    def _take(self, message: Message[Any], stream: str) -> None:
        kind = find_kind(message.kind)
        is_result = bool(kind and kind.public and kind is not STATUS)
        if not is_result and message.kind not in (REPORT.name, HEALTH.name, END.name):
            raise ValueError("it is not for the bus")
        if stream not in self._streams:
            if len(self._streams) >= MAX_STREAMS:
                self._streams = {name: status for name, status in self._streams.items() if not status.is_over()}
            if len(self._streams) >= MAX_STREAMS:
                raise ValueError("one stream too many")
            self._streams[stream] = StreamStatus()
        status, now = self._streams[stream], time.monotonic()
        if message.kind == REPORT.name:
            self._take_report(message.body.report, stream, now)
            return
        was_over = status.is_over()
        status.add(message, now, time.time())
        self._tell_gap(message, stream)
        if message.kind == EVENTS.name:
            if message.body.event != "gap" and status.is_news(message):
                self._publish(message, stream)
        elif is_result:
            self._public.send_multipart(self._inbox.frames)
        elif status.is_over() and not was_over:
            self._publish_status(stream)

    def _tell_gap(self, message: Message[Any], stream: str) -> None:
        """From the windows themselves, as in the recorder: a node that died cannot know which of them got out."""
        gap = self._streams[stream].coverage.add(message)
        if message.kind == TONALS.name and stream in self._rejoined:
            self._rejoined.remove(stream)  # what this bus knew of the last window is up to a second old
        elif gap:
            event = message.derive(EVENTS, *gap, StreamEvent("gap"))
            self._publish(replace(event, captured=message.captured - (message.end_s - event.end_s)), stream)

    def _publish(self, message: Message[Any], stream: str) -> None:
        self._public.send_multipart(wire.encode(message, stream, self._seq[message.kind, stream]))
        self._seq[message.kind, stream] += 1
        if self._alarms:
            (self._alarms.hear_status if message.kind == STATUS.name else self._alarms.hear_event)(message, stream)

    def _take_report(self, report: NodeReport, stream: str, now: float) -> None:
        for status in self._streams.values() if report.node == "bus" else [self._streams[stream]]:
            status.add_report(report, now)
        if report.node == "source":
            roll = Roll(states=self._streams[stream].node_states(now), subscribers=self._audience.count())
            self._inbox.answer(wire.encode(Message(ROLL.name, report.run, 0, 0, None, 0, roll), stream, 0))

    def _publish_status(self, stream: str) -> None:
        message = self._streams[stream].take_message(time.monotonic(), time.time())
        before, state = self._published.get(stream), message.body.state
        if before and before.body.state != state:
            log.log(logging.WARNING if state == "stalled" else logging.INFO, "%s", f"stream {stream!r}: {state}")
        self._published[stream] = message
        self._publish(message, stream)
