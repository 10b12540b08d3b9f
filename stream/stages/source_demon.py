"""DEMON for each source, from the envelope of its own beam."""

from collections.abc import Iterator
from typing import Any

from hydrotone.stream.core.kinds import SOURCE_DEMON, SourceDemon
from hydrotone.stream.core.message import Message
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import SourceEnvelope
from hydrotone.stream.stages.demon import SpectraBySource, published


class SourceDemonStage(Stage):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._spectra = SpectraBySource()

    def process(self, message: Message[SourceEnvelope]) -> Iterator[Message[SourceDemon]]:
        body = message.body
        whose: dict[str, Any] = {
            "beam": body.source,
            "bearing_deg": body.bearing_deg,
            "elevation_deg": body.elevation_deg,
        }
        for start_s, end_s, spectrum, rates in self._spectra.push(body.source, message):
            keys = published(spectrum, rates, body.band_hz) | whose
            yield message.derive(SOURCE_DEMON, start_s, end_s, SourceDemon(**keys))
