"""The harmonic family of each track."""

from collections.abc import Iterator

from hydrotone.algorithms.harmonics import Families, Family, Tone
from hydrotone.stream.core.message import Message
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import GROUPED, Tracks
from hydrotone.stream.stages.pace import is_due, late_number

_PERIOD_S = 1.0


class FamilyStage(Stage):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._families = Families()
        self._family_of: dict[int, Family] = {}

    def resume(self, memory: None, time_s: float) -> None:
        self._families = Families(late_number(time_s, self.settings))

    def process(self, message: Message[Tracks]) -> Iterator[Message[Tracks]]:
        lines = message.body.lines
        if is_due(message.end_s, self.settings, _PERIOD_S):
            tones = {line.track: Tone(line.frequency_hz, line.snr_db, line.sure_bearing_deg) for line in lines}
            self._family_of = self._families.update(message.end_s, tones)
        for line in lines:
            if family := self._family_of.get(line.track):
                line.family, line.fundamental_hz = family.number, family.fundamental_hz
        yield message.carrying(GROUPED, message.body)
