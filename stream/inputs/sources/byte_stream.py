"""A descriptor that can be waited for and looked into, and that seeks by reading on."""

import os
import threading
from concurrent.futures import Future, wait
from queue import SimpleQueue

READ_BYTES = 1 << 18


class ByteStream:
    """A thread does the reading, and only when asked: Windows has no way to wait for a pipe but to read it."""

    def __init__(self, descriptor: int) -> None:
        self._held = b""
        self._pending: Future[bytes] | None = None
        self._requests: SimpleQueue[Future[bytes]] = SimpleQueue()
        # Not an executor's thread, for which the interpreter would wait at its exit.
        threading.Thread(target=_serve, args=(descriptor, self._requests), daemon=True).start()

    def is_ready(self, patience_s: float) -> bool:
        return bool(self._held or wait([self._ask()], patience_s).done)

    def peek(self, count: int) -> bytes:
        while len(self._held) < count:
            piece, self._pending = self._ask().result(), None
            if not piece:
                break
            self._held += piece
        return self._held[:count]

    def read(self, count: int) -> bytes:
        data = self.peek(count)
        self._held = self._held[count:]
        return data

    def read_some(self, most: int) -> bytes:
        return self.read(min(most, len(self._held))) if self.peek(1) else b""

    def seek(self, ahead: int, whence: int = os.SEEK_CUR) -> None:
        while ahead > 0 and (piece := self.read_some(ahead)):
            ahead -= len(piece)

    def _ask(self) -> Future[bytes]:
        if not self._pending:
            self._pending = Future()
            self._requests.put(self._pending)
        return self._pending


def _serve(descriptor: int, requests: SimpleQueue[Future[bytes]]) -> None:
    while True:
        request = requests.get()
        try:
            request.set_result(os.read(descriptor, READ_BYTES))
        except OSError as error:
            request.set_exception(error)
