"""Connections to a bus or a node."""

from typing import TYPE_CHECKING, Any

import zmq

from hydrotone.stream.core.endpoints import DEFAULT_ENDPOINT, to_connect
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.net.keys import secure_client, server_secret

if TYPE_CHECKING:
    from hydrotone.stream.settings import Settings


DISPLAY_MARK = b"!display"  # a topic that nothing is sent on; it tells the bus that this is no outside subscriber


def connect_display(socket: zmq.Socket[Any], settings: "Settings") -> None:
    """Connect a new SUB socket to the bus of these settings. The caller subscribes to topics."""
    if settings.keys and settings.publish.startswith("tcp://"):
        secure_client(socket, server_secret(settings.keys))
    socket.subscribe(DISPLAY_MARK)
    connect(socket, settings.publish)


def connect(socket: zmq.Socket[Any], endpoint: str) -> None:
    """Connect so that a cut link or a rebooted peer is noticed, and the link comes back within seconds."""
    address = to_connect(endpoint)
    socket.ipv6 = "[" in address
    socket.linger = 0
    socket.connect_timeout = 2000
    # TCP's own probes, since ZeroMQ's heartbeats can abort a process whose queue is full.
    socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl, socket.tcp_keepalive_cnt = 1, 2, 1, 3
    try:
        socket.connect(address)
    except zmq.ZMQError as error:
        raise UserError(f"cannot connect to {endpoint}: {error.strerror}. Write it like {DEFAULT_ENDPOINT}") from None
