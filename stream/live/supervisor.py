"""Starts nodes, keeps them running, and stops them in order."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import wait
from typing import Self

from hydrotone.stream.core import system
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.live.child import Child
from hydrotone.stream.live.plan import Plan
from hydrotone.stream.settings.source import source_kind

TURN_S = 0.1
FLUSH_S = 5.0
EXIT_S = 6.0
FAILED_STARTS = 3
ENTRIES = {"source": "source_node:run", "bus": "bus:run", "recorder": "stage_node:run_recorder"}


class Supervisor:
    """In this context a request to stop, such as Ctrl-C, sets `interrupted`. Leaving it flushes and ends every node."""

    def __init__(self, plan: Plan) -> None:
        self.children: dict[str, Child] = {}
        self.interrupted = False
        self._plan = plan
        self._handlers = ExitStack()

    def __enter__(self) -> Self:
        self._handlers.enter_context(system.on_stop_request(self._interrupt))
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        source = self.children.get("source")
        if source and not error:
            self._stop([source], FLUSH_S)
        self._stop(list(self.children.values()), EXIT_S)
        self._handlers.close()

    def start(self, node: str, entry: str | None = None) -> Child:
        """`entry` names a function that takes the node's `Vitals`, for a node that is not of this package."""
        entry = entry or f"{__package__}.{ENTRIES.get(node, 'stage_node:run_processor')}"
        self.children[node] = Child(self._plan, node, entry)
        return self.children[node]

    def is_delivered(self) -> bool:
        """Whether the source has run out, and its last result is published and stored."""
        source = self.children.get("source")
        return bool(source and source.report.state == "ended" and source.memo.get("exhausted"))

    def watch(self, until: Callable[[], object] = lambda: False) -> bool:
        """Keep the nodes running until the condition holds. Returns False if interrupted first."""
        while not self.interrupted and not until():
            self._listen()
            for node, child in self.children.items():
                if not child.pipe and not (node == "source" and self.is_delivered()):
                    self._check_restartable(node, child)
                    child.revive()
        return not self.interrupted

    def _check_restartable(self, node: str, child: Child) -> None:
        # A node that once worked is tried for ever, since whatever stops it now may pass.
        if child.mistake and (not child.has_run or child.report.state != "starting"):
            raise UserError(child.mistake)
        if not child.has_run and child.failures >= FAILED_STARTS:
            raise UserError(f"the {node} node does not start: see the log above")
        if node == "source" and source_kind(self._plan.settings) == "pipe":
            raise UserError("the source node ended, and standard input cannot be read again: start the pipe anew")

    def _listen(self) -> None:
        began = time.monotonic()
        with suppress(InterruptedError):  # by Ctrl-C, on Windows
            wait([child.pipe for child in self.children.values() if child.pipe], TURN_S)
        waited_s = min(time.monotonic() - began, 2 * TURN_S)
        for child in self.children.values():
            child.listen(waited_s)

    def _stop(self, children: list[Child], patience_s: float) -> None:
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + patience_s
        while any(child.pipe for child in children) and time.monotonic() < deadline:
            self._listen()
        for child in children:
            child.kill()

    def _interrupt(self) -> None:
        self.interrupted = True
