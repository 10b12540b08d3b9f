"""Helpers for tests of the display."""

import base64
import socket
import sys
import threading
from contextlib import contextmanager

import numpy as np
import psutil
import zmq

from hydrotone.stream.net import wire
from hydrotone.stream.settings import Settings
from hydrotone.tools.display.answers import answer
from hydrotone.tools.display.desk import Desk
from hydrotone.tools.display.questions import Question
from hydrotone.tools.results.folder import StoredFolder
from tests.live import START_S, eventually
from tests.stored import message
from tests.systems import press_ctrl_c

_SERVE = """
import sys
from hydrotone.stream.settings import Settings
from hydrotone.tools.display.server import serve
serve(Settings(http=sys.argv[1], publish=sys.argv[2], token=sys.argv[3] or None), lambda: None)
assert "numba" not in sys.modules
"""


def wait_for_port(address):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(address.split(":")[1]))) == 0

    eventually(listens, START_S)


@contextmanager
def serving(address, endpoint, token=""):
    """The display's server in a process of its own, which must stop cleanly at Ctrl-C."""
    with psutil.Popen([sys.executable, "-c", _SERVE, address, endpoint, token]) as process:
        try:
            wait_for_port(address)
            yield process
            if process.poll() is None:
                press_ctrl_c(process)
            assert process.wait(60) == 0
        finally:
            if process.poll() is None:
                process.kill()


def status(run="a", **changes):
    channels = [{"channel": 1, "level_db": -30.0, "flag": None}, {"channel": 2, "level_db": -300.0, "flag": "dead"}]
    spectrum = {"level_db": np.linspace(-60, -90, 64), "first_hz": 0.0, "step_hz": 62.5}
    body = {"state": "running", "source": ["a rig"], "band_hz": [10, 210], "channels": channels, "warnings": []}
    body |= {"input_spectrum": spectrum, "latency_s": 0.012, "gaps": 2, "gap_s": 7.0, "shed": {"rtfm": 3}}
    return message("status", 0.0, 0.0, run, **body | changes)


class Publisher:
    """Stands in for the bus. It sends the messages in `beats`, by stream, five times a second."""

    def __init__(self, zmq_socket):
        self._socket, self._lock = zmq_socket, threading.Lock()
        zmq_socket.linger, zmq_socket.sndhwm, zmq_socket.xpub_verbose = 0, 0, True
        self.endpoint = f"tcp://127.0.0.1:{zmq_socket.bind_to_random_port('tcp://127.0.0.1')}"
        self.beats = {}

    def wait_for_display(self):
        def has_joined():
            with self._lock:
                return self._socket.poll(0) and self._socket.recv() == b"\x01status/"

        eventually(has_joined, START_S)

    def send(self, stream, messages):
        for each in messages:
            with self._lock:
                self._socket.send_multipart(wire.encode(each, stream, 0))

    def beat(self, stop):
        while not stop.wait(0.2):
            for stream, each in list(self.beats.items()):
                self.send(stream, [each])


@contextmanager
def publishing():
    with zmq.Context() as context, context.socket(zmq.XPUB) as zmq_socket:
        publisher, stop = Publisher(zmq_socket), threading.Event()
        beating = threading.Thread(target=publisher.beat, args=(stop,))
        beating.start()
        try:
            yield publisher
        finally:
            stop.set()
            beating.join()


def question_about(reply, **fields):
    return Question(stream=reply["stream"], run=reply["run"], **fields)


def ask(streams, **fields):
    return answer(question_about(answer(Question(), streams), **fields), streams)


def desk_of(folder, **more):
    return Desk(Settings(), StoredFolder(folder), **more)


def ask_desk(desk, **fields):
    return desk.answer(question_about(desk.answer(Question()), **fields))


def levels_db(reply, gram, columns):
    """A painted gram as decibels over the noise, newest row first, with NaN where there is no data."""
    codes = reply["grams"][gram]["codes"]
    codes = np.frombuffer(base64.urlsafe_b64decode(codes) if isinstance(codes, str) else codes, np.uint8)
    return np.where(codes, codes / 2 - 20, np.nan).reshape(-1, columns)
