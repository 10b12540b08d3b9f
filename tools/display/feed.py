"""The display's subscription to the bus."""

import asyncio
import logging
from collections.abc import Sequence

import zmq

from hydrotone.stream.core.kinds import EVENTS, PASSAGES, STATUS, TONALS
from hydrotone.stream.core.taps import Wave
from hydrotone.stream.live.transport import Inbox
from hydrotone.stream.net import wire
from hydrotone.stream.net.bodies import typed
from hydrotone.stream.net.client import connect_display
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.registry import all_kinds
from hydrotone.tools.display.sound.recent import RecentSound
from hydrotone.tools.results.live import SILENT_S, LiveResults

MAX_STREAMS = 32
_QUEUE_MESSAGES = 500  # several seconds of one stream; past it the bus drops for us
_LOOK_S = 0.02  # the event loop of Windows cannot wait on a ZeroMQ socket

log = logging.getLogger(__name__)


class Feed:
    """The streams that have been heard. A page first opens the one called `own_name`.

    When a source starts again its run before stays in reach, since what led up to the restart is of interest.
    """

    def __init__(self, own_name: str) -> None:
        self.streams: dict[str, LiveResults] = {}
        self.sounds: dict[str, RecentSound] = {}  # by stream
        self._own_name = own_name
        self._dropped = 0

    async def follow(self, settings: Settings) -> None:
        with zmq.Context() as context, context.socket(zmq.SUB) as socket:
            socket.rcvhwm = _QUEUE_MESSAGES
            connect_display(socket, settings)
            for kind in all_kinds().values():
                if kind.kept or kind in (TONALS, EVENTS, PASSAGES):
                    socket.subscribe(wire.topic(kind.name))
            socket.subscribe(wire.topic(STATUS.name))
            while True:
                if is_waiting := socket.poll(0):
                    self.take(socket.recv_multipart())
                await asyncio.sleep(0 if is_waiting else _LOOK_S)

    async def listen(self, audio: Inbox | None) -> None:
        while audio:
            wave = audio.receive(0)
            if wave and isinstance(wave.message.body, Wave) and wave.stream in self.streams:
                if wave.stream not in self.sounds or self.sounds[wave.stream].run != wave.message.run:
                    kept = {name: sound for name, sound in self.sounds.items() if name in self.streams}
                    self.sounds = kept | {wave.stream: RecentSound(wave.message.run)}
                self.sounds[wave.stream].add(wave.message)
            await asyncio.sleep(0 if wave else _LOOK_S)

    def take(self, frames: Sequence[bytes]) -> None:
        try:
            received = wire.decode(frames)
            kind = all_kinds()[received.message.kind]
            message = typed(received.message, kind)
            self._results(received.stream, message.run).add(message, kind)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            self._dropped += 1
            if self._dropped.bit_count() == 1:
                log.warning("the display has dropped %d messages (%r)", self._dropped, error)

    def _results(self, name: str, run: str) -> LiveResults:
        earlier_name = f"{name} (earlier run)"
        for known in map(self.streams.get, (name, earlier_name)):
            if known and known.run == run:
                return known
        if (last := self.streams.pop(name, None)) and last.grams:
            last.ended = True
            self.streams[earlier_name] = last
        if len(self.streams) >= MAX_STREAMS:
            quietest = max(self.streams, key=lambda other: self.streams[other].silent_s)
            if not last and self.streams[quietest].silent_s < SILENT_S:
                raise ValueError(f"it shows at most {MAX_STREAMS} streams")
            del self.streams[quietest]
        self.streams[name] = LiveResults(run)
        self.streams = dict(sorted(self.streams.items(), key=lambda item: (item[0] != self._own_name, item[0])))
        return self.streams[name]
