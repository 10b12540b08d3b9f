"""DEMON for each source, from the envelope of its own beam."""

from collections.abc import Iterator
from typing import Any

from hydrotone.stream.core.kinds import SOURCE_DEMON, SourceDemon
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import ENVELOPE, Envelope
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import SourceEnvelope
from hydrotone.stream.stages.demon import DemonStage


class SourceDemonStage(Stage):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._stages: dict[int, tuple[DemonStage, float]] = {}  # by source, with the end of what it has heard

    def process(self, message: Message[SourceEnvelope]) -> Iterator[Message[SourceDemon]]:
        body, oldest_s = message.body, 2 * message.start_s - message.end_s
        self._stages = {source: each for source, each in self._stages.items() if each[1] > oldest_s}
        stage = self._stages[body.source][0] if body.source in self._stages else DemonStage(self.settings)
        self._stages[body.source] = stage, message.end_s
        for made in stage.process(message.carrying(ENVELOPE, Envelope(body.samples, body.rate_hz, body.band_hz))):
            whose: dict[str, Any] = {
                "beam": body.source,
                "bearing_deg": body.bearing_deg,
                "elevation_deg": body.elevation_deg,
            }
            yield made.carrying(SOURCE_DEMON, SourceDemon(**vars(made.body) | whose))
