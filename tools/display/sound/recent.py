"""The last minutes of a live stream's band."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterator
from itertools import takewhile

from hydrotone.algorithms.arrays import RealArray
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import Wave
from hydrotone.tools.display.sound.base import Stretch

_MOST_S, _MOST_BYTES = 600.0, 32_000_000


class RecentSound:
    """Takes the `wave` taps of one run. Other threads may read it meanwhile."""

    def __init__(self, run: str) -> None:
        self.run = run
        self._waves: deque[Message[Wave]] = deque()
        self._bytes = 0

    def add(self, wave: Message[Wave]) -> None:
        self._waves.append(wave)
        self._bytes += wave.body.samples.nbytes
        while self._waves and (self._bytes > _MOST_BYTES or self._waves[0].start_s < wave.end_s - _MOST_S):
            self._bytes -= self._waves.popleft().body.samples.nbytes

    def stretch_from(self, time_s: float) -> Stretch | None:
        if not (waves := self._from(time_s)):
            return None
        body = waves[0].body
        return Stretch(waves[0].start_s, waves[-1].end_s, body.rate_hz, body.offset_hz, body.channels)

    def blocks(self, start_s: float, end_s: float) -> Iterator[tuple[float, RealArray]]:
        waves = takewhile(lambda wave: wave.start_s < end_s, self._from(start_s))
        return ((wave.start_s, wave.body.samples) for wave in waves)

    def _from(self, time_s: float) -> list[Message[Wave]]:
        waves = list(self._waves)
        return waves[bisect_right(waves, time_s, key=lambda wave: wave.end_s) :]
