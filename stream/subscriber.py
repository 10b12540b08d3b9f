"""Subscribe to published results."""

import logging
import math
import time
from collections.abc import Generator, Iterable
from pathlib import Path
from typing import Any

import zmq

from hydrotone.stream.core.endpoints import DEFAULT_ENDPOINT
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.net import wire
from hydrotone.stream.net.client import connect
from hydrotone.stream.net.keys import secure_client
from hydrotone.stream.stages.registry import all_kinds, find_kind

log = logging.getLogger(__name__)

_TURN_S = 0.25  # on Windows, Ctrl-C does not break a wait for a message


def subscribe(
    endpoint: str = DEFAULT_ENDPOINT,
    kinds: Iterable[str] | str | None = None,
    stream: str | None = None,
    timeout: float | None = None,
    key: Path | str | None = None,
    server_key: Path | str | None = None,
) -> Generator[dict[str, Any], None, None]:
    """Yield each message as a dict, with its arrays as NumPy arrays and with `kind` and `stream` added.

    `kinds` and `stream` select messages; by default all come. The iteration ends once nothing has come for
    `timeout` seconds; without one it waits through outages and reconnects. For CURVE, `key` is your `.key_secret`
    file, and `server_key` the server's public key, by default `server.key` beside it.
    """
    wanted = [kinds] if isinstance(kinds, str) else list(kinds or ())
    for name in wanted:
        if not ((kind := find_kind(name)) and kind.public):
            public = ", ".join(each.name for each in all_kinds().values() if each.public)
            raise UserError(f"no message is of kind {name!r}: choose from {public}, or install the stage that makes it")
    if server_key and not key:
        raise UserError("the server's key alone is not enough: give your own .key_secret file too")
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
    try:
        if key:
            secure_client(socket, Path(key), Path(server_key) if server_key else None)
        for topic in [wire.topic(name, stream) for name in wanted] or [b""]:
            socket.subscribe(topic)
        connect(socket, endpoint)
    except UserError:
        socket.close()
        raise
    return _messages(socket, stream, timeout)


def _messages(
    socket: zmq.Socket[bytes], stream: str | None, timeout: float | None
) -> Generator[dict[str, Any], None, None]:
    dropped = 0
    with socket:
        since = time.monotonic()
        while _has_message(socket, math.inf if timeout is None else since + timeout):
            try:
                received = wire.decode(socket.recv_multipart())
            except wire.MalformedError as error:
                dropped += 1
                if dropped.bit_count() == 1:  # ever more rarely, so that a bad publisher cannot fill the log
                    log.warning("dropped %d malformed messages so far (%s)", dropped, error)
                continue
            if not stream or received.stream == stream:  # a topic cannot select every kind of one stream
                yield received.as_dict()
                since = time.monotonic()


def _has_message(socket: zmq.Socket[bytes], deadline: float) -> bool:
    while (left_s := deadline - time.monotonic()) > _TURN_S:
        if socket.poll(round(1000 * _TURN_S)):
            return True
    return bool(socket.poll(max(0, round(1000 * left_s))))
