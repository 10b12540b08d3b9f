"""A node's signs of life. A thread reports them, so they keep coming while the node works or compiles."""

import gc
import logging
import os
import shutil
import signal
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import zmq

from hydrotone.stream.core.message import Message
from hydrotone.stream.core.system import Connection
from hydrotone.stream.live.plan import Plan
from hydrotone.stream.live.reports import REPORT, REPORT_S, NodeReport, Reported, Roll
from hydrotone.stream.live.transport import Network
from hydrotone.stream.net import wire

log = logging.getLogger(__name__)

ORPHAN_GRACE_S = 2.0


@dataclass(frozen=True)
class Job:
    """What a supervisor hands to a new node. After it, the supervisor speaks only to ask the node to stop."""

    plan: Plan
    entry: str  # the function to call with the node's `Vitals`, as module:name
    report: NodeReport  # carries the counts on from the node's earlier lives
    memo: dict[str, Any]


@dataclass(frozen=True)
class Beat:
    """What a node tells its supervisor."""

    report: NodeReport
    busy_s: float  # since the node's loop last came round
    memo: dict[str, Any] = field(default_factory=dict)  # what has changed
    mistake: str | None = None  # the text of a UserError that ends the node


class Vitals:
    """`memo` outlives the node: its successor gets it. Replace its values, and never change them in place."""

    def __init__(self, job: Job, supervisor: Connection) -> None:
        self.plan, self.settings = job.plan, job.plan.settings
        self.report, self.memo = job.report, job.memo
        self.network = Network(self.plan)
        self.stopping = False
        self.roll: Roll | None = None  # the bus's latest answer
        self._supervisor = supervisor
        self._ticked = time.monotonic()
        self._telling = threading.Lock()
        self._told: dict[str, Any] = {}  # the memo as the supervisor has it
        self._silenced = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        bus = self.network.dial(self.plan.inboxes["bus"], queue=2, impatient=True)
        self._thread = threading.Thread(target=self._beat, args=(bus,), daemon=True)
        self._thread.start()

    def silence(self) -> None:
        self._silenced.set()
        if self._thread:
            self._thread.join()

    def ready(self) -> None:
        """From now on SIGTERM asks the node to finish, where before it ended the process at once."""
        signal.signal(signal.SIGTERM, self._stop)
        gc.freeze()  # or each full collection would hold the node up for two strides, to walk through Numba's objects
        self.tick()
        self.report.state = "running"

    def tick(self) -> bool:
        """Call it at each turn of the node's loop. Returns whether to go on."""
        self._ticked = time.monotonic()
        return not self.stopping

    def shed(self, consumer: str, count: int = 1) -> None:
        self.report.shed = self.report.shed | {consumer: self.report.shed.get(consumer, 0) + count}
        log.warning(f"{consumer} cannot keep up: skipping some of its input")

    def reject(self, cause: object) -> None:
        self.report.rejected += 1
        log.warning("dropped a malformed message (%s)", cause)

    def fail(self, stage: str, time_s: float, error: Exception) -> None:
        self.report.failed = self.report.failed | {stage: self.report.failed.get(stage, 0) + 1}
        log.error(f"the stage {stage} failed at %g s, and starts again", time_s, exc_info=error)

    def keep(self, key: str, value: object) -> None:
        """Put a value in `memo`, and hand it to the supervisor before going on."""
        self.memo[key] = value
        self.tell()

    def warn(self, warnings: Sequence[str]) -> None:
        """Set the warnings in force. Only changes are logged."""
        for warning in warnings:
            if warning not in self.report.warnings:
                log.warning("%s", warning)
        if self.report.warnings and not warnings:
            log.info("working again")
        self.report.warnings = list(warnings)

    def tell(self, mistake: str | None = None) -> None:
        with self._telling, suppress(OSError):
            memo, told = dict(self.memo), self._told
            changed = {key: value for key, value in memo.items() if key not in told or value is not told[key]}
            self._supervisor.send(Beat(self.report.model_copy(), time.monotonic() - self._ticked, changed, mistake))
            self._told = memo

    def _stop(self, *_: object) -> None:
        self.stopping = True

    def _beat(self, bus: zmq.Socket[bytes]) -> None:
        with bus:
            while not self._silenced.is_set():
                self.tell()
                report = Message(REPORT.name, self.report.run, 0, 0, None, 0, Reported(self.report))
                with suppress(zmq.Again):
                    bus.send_multipart(wire.encode(report, self.settings.name, 0), zmq.DONTWAIT)
                if self._supervisor.poll(REPORT_S):
                    self._heed_supervisor()
                while bus.poll(0):
                    with suppress(ValueError):
                        self.roll = Roll(**wire.decode(bus.recv_multipart()).message.body)

    def _heed_supervisor(self) -> None:
        """The node sends SIGTERM to itself, since on Windows no other process can."""
        try:
            self._supervisor.recv()
        except (EOFError, OSError):
            self._die_with_supervisor()
        signal.raise_signal(signal.SIGTERM)

    def _die_with_supervisor(self) -> None:
        if self.plan.scratch:
            shutil.rmtree(self.plan.scratch, ignore_errors=True)
        signal.raise_signal(signal.SIGTERM)
        self._silenced.wait(ORPHAN_GRACE_S)
        os._exit(1)
