"""The links between nodes. A consumer binds one inbox, and each producer connects to it.

A producer queues for a consumer that is not there yet, so nodes may start in any order and lose nothing.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import zmq

from hydrotone.stream.core.endpoints import is_local, join_endpoint, listening_address, to_connect
from hydrotone.stream.core.errors import UserError
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.system import CAN_DROP_STALLED
from hydrotone.stream.core.taps import END, WAVE, End
from hydrotone.stream.live.plan import DISPLAY, Plan
from hydrotone.stream.live.reports import REPORT
from hydrotone.stream.net import keys, wire
from hydrotone.stream.net.bodies import typed
from hydrotone.stream.net.client import connect
from hydrotone.stream.net.doorman import Doorman, Rule
from hydrotone.stream.settings import Settings
from hydrotone.stream.settings.analysis import DEFAULT_BAND_HZ
from hydrotone.stream.settings.source import is_live
from hydrotone.stream.stages.registry import SOURCE, find_kind

log = logging.getLogger(__name__)

POLL_MS = 200
SHORT_QUEUE = 32  # messages; a replay waits for room, so more would only cost memory
TAP_QUEUE = 256
RESULT_QUEUE_BYTES = 48 << 20
STALLED_MS = 600_000  # ZeroMQ counts messages, so the queue of one who takes only `beams` would grow to 3 GB


def result_queue(settings: Settings) -> int:
    """How many results may wait for one reader. ZeroMQ counts messages, so wide bands get fewer."""
    low, high = settings.band or DEFAULT_BAND_HZ
    points = (high - low) / (settings.spacing or 1 / (4 * settings.window))
    return int(min(4000, max(100, RESULT_QUEUE_BYTES / (6 * points))))


class Network:
    """Makes a node's sockets, with CURVE on the links if the plan has a key, and for subscribers if the settings do."""

    def __init__(self, plan: Plan) -> None:
        self._keys, self._link_key = plan.settings.keys, plan.link_key
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._doorman: Doorman | None = None

    def socket(self, kind: int) -> zmq.Socket[bytes]:
        socket = self._context.socket(kind)
        socket.linger = 0
        return socket

    def listen_for_nodes(self, socket: zmq.Socket[bytes], endpoint: str) -> None:
        if pair := self._link_key:
            self._guard(socket, pair, lambda key: key == pair[0])
        self._listen(socket, endpoint, "--links")

    def listen_for_subscribers(self, socket: zmq.Socket[bytes], endpoint: str) -> None:
        if self._keys and endpoint.startswith("tcp://"):
            pair = keys.read_pair(keys.server_secret(self._keys))
            self._guard(socket, pair, partial(keys.is_listed, self._keys))
        if CAN_DROP_STALLED:
            socket.tcp_maxrt = STALLED_MS  # such a subscriber reconnects when it reads again
        self._listen(socket, endpoint, "--publish")

    def dial(self, endpoint: str, queue: int, impatient: bool) -> zmq.Socket[bytes]:
        """A link to an inbox. An impatient one gives up a silent connection, and what is in flight, for a new one."""
        socket = self.socket(zmq.DEALER)
        socket.sndhwm = queue
        if impatient and not to_connect(endpoint).startswith("tcp://127."):  # loopback cannot be cut
            socket.tcp_maxrt = 4000
        if self._link_key:
            keys.secure_link(socket, self._link_key)
        connect(socket, endpoint)
        return socket

    def finish(self) -> None:
        """Wait until the sockets that are closed with a linger have sent their last messages."""
        if self._doorman:
            self._doorman.dismiss()
        self._context.destroy()

    def _guard(self, socket: zmq.Socket[bytes], pair: keys.Pair, allows: Rule) -> None:
        self._doorman = self._doorman or Doorman(self._context)
        self._doorman.guard(socket, pair, allows)

    def _listen(self, socket: zmq.Socket[bytes], endpoint: str, flag: str) -> None:
        if not self._keys and not is_local(endpoint):
            raise UserError(
                f"{endpoint} is open to other machines, so it needs CURVE: make keys with `hydrotone keys DIR`,"
                " and add --keys DIR"
            )
        address = endpoint
        if endpoint.startswith("tcp://"):
            address = join_endpoint(*listening_address(endpoint))
            socket.ipv6 = "[" in address
            socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 60, 10
        try:
            socket.bind(address)
        except zmq.ZMQError as error:
            if error.errno == zmq.EADDRINUSE:
                raise UserError(f"{endpoint} is in use: stop what uses it, or give {flag} another port") from None
            cause = zmq.strerror(error.errno or 0)
            raise UserError(f"cannot listen on {endpoint}: {cause}. Give {flag} an address of this machine") from None


class Arrival(NamedTuple):
    message: Message[Any]
    stream: str


class Inbox:
    """What does not fit its kind's declaration is rejected here, so that no stage has to check its input."""

    def __init__(self, network: Network, endpoint: str, queue: int, reject: Callable[[object], None]) -> None:
        self.socket = network.socket(zmq.ROUTER)
        self.socket.rcvhwm = queue
        # ZeroMQ hangs up on a frame past this size, uncounted; `decode` refuses and counts far smaller ones.
        self.socket.maxmsgsize = 4 * wire.MAX_BYTES
        network.listen_for_nodes(self.socket, endpoint)
        self._reject = reject
        self._sender = b""
        self.frames: list[bytes] = []  # of the last message

    def receive(self, timeout_ms: int) -> Arrival | None:
        if not self.socket.poll(timeout_ms):
            return None
        self._sender, *self.frames = self.socket.recv_multipart()
        try:
            message, stream, _ = wire.decode(self.frames)
            if not (kind := REPORT if message.kind == REPORT.name else find_kind(message.kind)):
                raise ValueError(f"no stage that is installed here makes {message.kind[:64]!r}")
            return Arrival(typed(message, kind), stream)
        except ValueError as error:
            self._reject(error)
            return None

    def answer(self, frames: list[bytes]) -> None:
        """Reply to the sender of the last message, if it has room."""
        self.socket.send_multipart([self._sender, *frames])


class Outbox:
    """Sends each message to the nodes that take its kind.

    For a live input, what finds a link full is shed and counted in `shed`. Otherwise the sender waits, for as long
    as `keep_waiting` says.
    """

    def __init__(
        self, network: Network, plan: Plan, node: str, shed: Callable[[str], None], keep_waiting: Callable[[], bool]
    ) -> None:
        self._stream, self._node, self._live = plan.settings.name, node, is_live(plan.settings)
        self._shed, self._keep_waiting = shed, keep_waiting
        self._seq: Counter[str] = Counter()
        self._links: dict[str, tuple[frozenset[str], zmq.Socket[bytes]]] = {}
        for consumer, kinds in plan.consumers(node).items():
            queue = result_queue(plan.settings) if consumer in ("bus", "recorder") else TAP_QUEUE
            socket = network.dial(plan.inboxes[consumer], queue if self._live else SHORT_QUEUE, self._live)
            socket.sndtimeo = 0 if self._live else POLL_MS
            self._links[consumer] = (kinds, socket)
        has_display = node == SOURCE and DISPLAY in plan.inboxes
        self._display = network.dial(plan.inboxes[DISPLAY], TAP_QUEUE, impatient=True) if has_display else None

    def send(self, messages: Iterable[Message[Any]]) -> None:
        for message in messages:
            if self._display and message.kind == WAVE.name:
                with suppress(zmq.Again):  # a listener may miss some audio, but never holds the analysis up
                    self._display.send_multipart(wire.encode(message, self._stream, 0), zmq.DONTWAIT)
            takers = [consumer for consumer, (kinds, _) in self._links.items() if message.kind in kinds]
            if takers and message.kind != "end":
                frames = wire.encode(message, self._stream, self._seq[message.kind])
                self._seq[message.kind] += 1
                for consumer in takers:
                    if not self._deliver(consumer, frames) and message.kind != "health":
                        self._shed(consumer)

    def send_end(self, end: Message[End]) -> None:
        """Tell every consumer that this node has sent all it has for the run."""
        frames = wire.encode(end.carrying(END, End(self._node)), self._stream, 0)
        for consumer in self._links:
            self._deliver(consumer, frames)

    def _deliver(self, consumer: str, frames: list[bytes]) -> bool:
        while True:
            try:
                self._links[consumer][1].send_multipart(frames)
            except zmq.Again:
                if self._live or not self._keep_waiting():
                    return False
            else:
                return True
