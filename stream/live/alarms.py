"""Starts the user's program for each vessel event and outage. Nothing waits for it."""

import json
import logging
import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from hydrotone.stream.core import system
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.kinds import EVENTS, Status
from hydrotone.stream.core.message import Message
from hydrotone.stream.net import wire

log = logging.getLogger(__name__)

MOST_RUNNING = 32
_TOLD = ("vessel_start", "vessel_end", "gap")


def command_of(text: str) -> list[str]:
    """A program's name or path, alone or with arguments. Raises UserError if it cannot be run."""
    try:
        words = [text] if shutil.which(text) else system.split_command(text)
    except ValueError as error:
        raise UserError(f"--on-event {text}: {error}") from None
    if not words or not (program := shutil.which(os.path.expanduser(words[0]))):  # noqa: PTH111 (keeps ./)
        cure = "give the path of an executable file, as in ./alarm.sh, or a command such as 'python alarm.py'"
        raise UserError(f"--on-event: cannot run {text!r}: {cure}")
    if fault := system.script_fault(program):  # or it would fail only once there is an alarm to raise
        raise UserError(f"--on-event: cannot run {program}: {fault}")
    return [program, *words[1:]]


class Alarms:
    """Give it the bus's events and statuses. Programs are started by a thread, since their disk may hang."""

    def __init__(self, text: str) -> None:
        self._command = command_of(text)
        self._thread = ThreadPoolExecutor(1)
        self._running: list[subprocess.Popen[bytes]] = []
        self._stalled: set[str] = set()
        self._gaps: dict[str, tuple[str, float]] = {}  # by stream: the run and the start of the last one

    def hear_event(self, message: Message[Any], stream: str) -> None:
        if message.body.event == "gap":  # one that grows is published again
            if self._gaps.get(stream) == (gap := (message.run, message.start_s)):
                return
            self._gaps[stream] = gap
        if message.body.event in _TOLD:
            self._thread.submit(self._start, message, stream)

    def hear_status(self, status: Message[Status], stream: str) -> None:
        state = status.body.state
        if state == ("running" if stream in self._stalled else "stalled"):
            self._stalled ^= {stream}
            body = {"event": "stalled" if state == "stalled" else "resumed", "warnings": status.body.warnings}
            self._thread.submit(self._start, status.derive(EVENTS, status.end_s, status.end_s, body), stream)
        elif self._running:
            self._thread.submit(self._reap)

    def close(self) -> None:
        """The last events are started, and programs that still run are left to finish."""
        self._thread.shutdown()
        self._reap()

    def _start(self, message: Message[Any], stream: str) -> None:
        self._reap()
        if len(self._running) >= MOST_RUNNING:
            log.warning("--on-event: %d programs are still running, so the oldest is ended", MOST_RUNNING)
            self._running[0].kill()
            self._running.pop(0).wait()
        event = wire.Received(message, stream, 0).as_dict()
        del event["seq"]
        try:
            with tempfile.TemporaryFile() as given:  # unlike a pipe, it cannot fill up
                given.write(json.dumps(event).encode() + b"\n")
                given.seek(0)
                self._running.append(subprocess.Popen(self._command, stdin=given, start_new_session=True))
        except OSError as error:
            log.warning("--on-event: cannot start %s: %s", self._command[0], error)

    def _reap(self) -> None:
        for program in [each for each in self._running if each.poll() is not None]:
            self._running.remove(program)
            if program.returncode:
                log.warning("--on-event: %s ended with status %d", self._command[0], program.returncode)
