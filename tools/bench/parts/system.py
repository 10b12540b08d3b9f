"""Run the real command, and feed it live samples, for benchmarks and tests."""

import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import psutil
import zmq

from hydrotone.algorithms.arrays import RealArray

HYDROTONE = (sys.executable, "-c", "from hydrotone.tools.cli import main; main()")
FRAME_S = 0.02


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


@contextmanager
def running(*arguments: object, prefix: Sequence[str] = (), **options: Any) -> Iterator[psutil.Popen]:
    """A `hydrotone` command, stopped at the end of the block."""
    process = psutil.Popen([*prefix, *HYDROTONE, *map(str, arguments)], **({"stdout": subprocess.DEVNULL} | options))
    with process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                process.terminate()
                process.wait(15)
            with suppress(psutil.NoSuchProcess):
                process.kill()


def nodes_of(supervisor: psutil.Process) -> dict[str, psutil.Process]:
    nodes = {}
    for child in supervisor.children(recursive=True):  # on Windows each lies under the launcher of its venv
        with suppress(psutil.Error, ValueError):
            *_, module, node, _ = child.cmdline()
            if module.endswith(".live.node"):
                nodes[node] = child
    return nodes


@contextmanager
def feeding(audio: RealArray, rate: float, noise: RealArray | None = None) -> Iterator[str]:
    """Publish `audio` as raw samples in real time, again and again. Gives the endpoint.

    Noise that repeats is a comb of lines. So each frame gets a stretch from anywhere in `noise`, if that is given.
    """
    size, stop, random = round(FRAME_S * rate), threading.Event(), np.random.default_rng(0)
    frames = [audio[start : start + size] for start in range(0, len(audio) - size + 1, size)]

    def send(publisher: zmq.Socket[bytes]) -> None:
        began, sent = time.monotonic(), 0
        while not stop.wait(max(0.0, began + (sent + 1) * size / rate - time.monotonic())):
            frame = frames[sent % len(frames)]
            if noise is not None:
                frame = frame + noise[random.integers(len(noise) - size) :][:size]
            publisher.send(frame.tobytes(), copy=False)
            sent += 1

    with zmq.Context() as context, context.socket(zmq.PUB) as publisher:
        publisher.linger = 0
        port = publisher.bind_to_random_port("tcp://127.0.0.1")
        sender = threading.Thread(target=send, args=(publisher,))
        sender.start()
        try:
            yield f"tcp://127.0.0.1:{port}"
        finally:
            stop.set()
            sender.join()
