"""What keeps a command on a short clip short. Most of its time goes on loading libraries."""

import gc
import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from typing import Any


@contextmanager
def loading() -> Iterator[None]:
    """Libraries' objects live until the exit, so spare them the searches for garbage: now, later and at the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class Preloaded:
    """A function, given as "module:name", whose slow import another process can make while this one works."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._pipe: Any = None

    def prepare(self) -> None:
        if not self._pipe:
            self._pipe, theirs = multiprocessing.Pipe()
            with theirs:
                multiprocessing.get_context("spawn").Process(
                    target=_serve, args=(self._name, theirs), daemon=True
                ).start()

    def __call__(self, *arguments: Any) -> None:
        if self._pipe:
            with suppress(EOFError, OSError):
                self._pipe.send(arguments)
                self._pipe.recv()
                return
        # Also if the other process failed, so that the error is raised here.
        with loading():
            function = resolve_name(self._name)
        function(*arguments)


def _serve(name: str, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the command's to answer
    with suppress(Exception):
        with loading():
            function = resolve_name(name)
        while True:
            function(*pipe.recv())
            pipe.send(None)
