"""Helpers for tests of the running system."""

import os
import threading
import time
from contextlib import contextmanager

import numpy as np
import psutil

from hydrotone.stream import subscribe
from hydrotone.tools.bench.parts.system import free_address

RATE = 8000
TONE_HZ = 240.0
START_S = 300  # the first run compiles


def tone(seconds, channels=1, rate=RATE):
    noise = np.random.default_rng(0).normal(0, 0.01, (round(seconds * rate), channels))
    return (noise + 0.05 * np.sin(2 * np.pi * TONE_HZ / rate * np.arange(len(noise)))[:, None]).astype(np.float32)


def free_endpoint():
    return f"tcp://{free_address()}"


def recovery_s():
    """The promised 10 s, stretched while the machine has more to run than it has cores."""
    return 10 * max(1, 2 * os.getloadavg()[0] / psutil.cpu_count()) if os.name == "posix" else 30


def eventually(condition, within_s=None):
    began = time.monotonic()
    while not (result := condition()):
        assert time.monotonic() - began < (within_s or recovery_s()), "it did not happen in time"
        time.sleep(0.05)
    return result


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Listener:
    """Keeps every message that it is given."""

    def __init__(self):
        self.messages = []

    def of(self, kind):
        return [message for message in self.messages if message["kind"] == kind]

    def next(self, kind, where=lambda message: True, within_s=None):
        """The first such message from now on."""
        seen = len(self.messages)

        def found():
            return next((each for each in self.messages[seen:] if each["kind"] == kind and where(each)), None)

        return eventually(found, within_s)

    def hears_tone(self, within_s=None):
        """Wait for the line in audio captured from now on."""
        now = time.time()

        def has_tone(tonals):
            return tonals["captured"] > now and any(abs(line["frequency_hz"] - TONE_HZ) < 1 for line in tonals["lines"])

        return self.next("tonals", has_tone, within_s)

    def check_accounts(self):
        """Analysed time and gaps add up to the time that has passed, and UTC is the system's."""
        first = self.of("tonals")[0]
        status = self.next("status", lambda status: status["state"] == "running" and status["utc"])
        elapsed_s = status["utc"] - first["utc"] + first["end_s"]
        unheard_s = first["start_s"]  # a live run does not wait for its listeners
        assert elapsed_s - unheard_s - 0.5 <= status["analysed_s"] + status["gap_s"] <= elapsed_s + 0.5
        assert min(abs(each["captured"] - each["utc"]) for each in self.of("tonals")[-20:]) < 0.3
        return status


@contextmanager
def listening(endpoint, **options):
    listener, done = Listener(), threading.Event()
    messages = subscribe(endpoint, timeout=START_S, **options)

    def follow():
        for message in messages:
            listener.messages.append(message)
            if done.is_set():
                return

    threading.Thread(target=follow, daemon=True).start()
    try:
        yield listener
    finally:
        done.set()


@contextmanager
def held(folder):
    """In this block the tonals node sits on a window that it has not sent. It needs the stage `hold` in `folder`."""
    (folder / "hold").touch()
    try:
        eventually((folder / "held").exists)
        yield
    finally:
        (folder / "hold").unlink()
