"""One node's process, as its supervisor sees it: started, watched, and started again."""

import logging
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing.connection import Pipe
from typing import Any

from hydrotone.stream.core import system
from hydrotone.stream.live.plan import Plan
from hydrotone.stream.live.reports import NodeReport
from hydrotone.stream.live.vitals import Beat, Job

log = logging.getLogger(__name__)

# Seconds without a beat (the process is stopped), and without a turn of its loop (it is stuck).
RUNNING_LIMITS_S = (3.5, 60.0)
STARTING_LIMITS_S = (60.0, 1800.0)
BACKOFF_S = (0.0, 0.5, 1.0, 2.0, 4.0)
STEADY_S = 10.0  # a life this long resets the back-off


class Child:
    def __init__(self, plan: Plan, node: str, entry: str) -> None:
        self.report = NodeReport(node=node)
        self.memo: dict[str, Any] = {}
        self.mistake: str | None = None
        self.has_run = False  # whether any of its lives got past the start
        self.failures = 0  # in a row
        self.pipe: system.Connection | None = None
        self._plan, self._entry = plan, entry
        self._restart_at: float | None = None
        self._silent_s = self._busy_s = self._said_busy_s = 0.0
        self._start()

    def listen(self, waited_s: float) -> None:
        """Read the node's beats, and kill it if it hangs.

        Silence is counted in the supervisor's own waits, so a pause of the whole machine is not taken for a hang.
        """
        if not self.pipe:
            return
        self._silent_s += waited_s
        try:
            while self.pipe.poll():
                self._take(self.pipe.recv())
        except InterruptedError:  # by Ctrl-C, on Windows
            return
        except (EOFError, OSError):
            self._end(f"ended with status {self._process.wait()}")
            return
        silent_limit_s, busy_limit_s = STARTING_LIMITS_S if self.report.state == "starting" else RUNNING_LIMITS_S
        self._busy_s = min(self._busy_s + waited_s, self._said_busy_s)
        if self._silent_s > silent_limit_s or self._busy_s > busy_limit_s:
            self.kill()

    def revive(self) -> None:
        """Start a node that has ended again, once its back-off is over."""
        if self.pipe:
            return
        if self._restart_at is None:
            self.failures = 1 if time.monotonic() - self._started > STEADY_S else self.failures + 1
            pause_s = BACKOFF_S[min(self.failures, len(BACKOFF_S)) - 1]
            log.warning("%s", f"{self.report.node} {self.mistake or self._cause}; starting it again in {pause_s:g} s")
            self._restart_at = time.monotonic() + pause_s
        if time.monotonic() >= self._restart_at:
            counts = self.report.model_dump(include={"shed", "rejected", "failed"})
            self.report = NodeReport(node=self.report.node, restarts=self.report.restarts + 1).model_copy(update=counts)
            self._start()

    def ask_to_stop(self) -> None:
        self._send(None)

    def kill(self) -> None:
        if self.pipe:
            self._process.kill()
            self._process.wait()
            self._end("hung and was killed")

    def _start(self) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            self._process = system.start_apart(
                [sys.executable, "-P", "-m", "hydrotone.stream.live.node", self.report.node, str(theirs.fileno())],
                theirs.fileno(),
                stdin=None if self.report.node == "source" else subprocess.DEVNULL,
            )
        self._send(Job(self._plan, self._entry, self.report, self.memo))
        self.mistake, self._cause = None, ""
        self._started = time.monotonic()
        self._restart_at = None
        self._silent_s = self._busy_s = self._said_busy_s = 0.0

    def _send(self, job: Job | None) -> None:
        if self.pipe:
            with suppress(OSError):  # it has ended, as `listen` will find
                self.pipe.send(job)

    def _take(self, beat: Beat) -> None:
        self.report, self.memo, self.mistake = beat.report, self.memo | beat.memo, self.mistake or beat.mistake
        self.has_run |= beat.report.state != "starting"
        self._silent_s, self._said_busy_s = 0.0, beat.busy_s

    def _end(self, cause: str) -> None:
        assert self.pipe
        self.pipe.close()
        self.pipe, self._cause = None, cause
