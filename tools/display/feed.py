"""The display's subscription to the bus."""

import asyncio
import logging
from collections.abc import Sequence

import zmq
import zmq.asyncio

from hydrotone.stream import wire
from hydrotone.stream.client import connect_display
from hydrotone.stream.message import PUBLIC_KINDS
from hydrotone.stream.settings import Settings
from hydrotone.tools.display.live import SILENT_S, LiveResults

MAX_STREAMS = 16
_QUEUE_MESSAGES = 500  # several seconds of one stream; past it the bus drops for us

log = logging.getLogger(__name__)


class Feed:
    """The latest run of each stream that has been heard. A page first opens the stream called `own_name`."""

    def __init__(self, own_name: str) -> None:
        self.streams: dict[str, LiveResults] = {}
        self._own_name = own_name
        self._dropped = 0

    async def follow(self, settings: Settings) -> None:
        with zmq.asyncio.Context() as context, context.socket(zmq.SUB) as socket:
            socket.rcvhwm = _QUEUE_MESSAGES
            connect_display(socket, settings)
            for kind in PUBLIC_KINDS:
                socket.subscribe(wire.topic(kind))
            while True:
                self.take(await socket.recv_multipart())
                await asyncio.sleep(0)  # receiving does not yield while messages are queued

    def take(self, frames: Sequence[bytes]) -> None:
        try:
            received = wire.decode(frames)
            self._results(received.stream, received.message.run).add(received.message)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            self._dropped += 1
            if self._dropped.bit_count() == 1:
                log.warning("the display has dropped %d messages (%r)", self._dropped, error)

    def _results(self, name: str, run: str) -> LiveResults:
        if name not in self.streams and len(self.streams) >= MAX_STREAMS:
            quietest = max(self.streams, key=lambda other: self.streams[other].silent_s)
            if self.streams[quietest].silent_s < SILENT_S:
                raise ValueError(f"it shows at most {MAX_STREAMS} streams")
            del self.streams[quietest]
        if name not in self.streams or self.streams[name].run != run:
            self.streams[name] = LiveResults(run)
            self.streams = dict(sorted(self.streams.items(), key=lambda item: (item[0] != self._own_name, item[0])))
        return self.streams[name]
