"""Turns the cavitation envelope into `demon` messages."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from hydrotone.algorithms.arrays import decibels
from hydrotone.algorithms.demon import Modulation, Rates, modulation_spectrum, propeller_rates
from hydrotone.algorithms.demon.spectrum import SHORTEST_S
from hydrotone.stream.core.kinds import DEMON, Demon
from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import Envelope
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage

_HISTORY_S = 24.0  # longer finds fainter lines, but smears a shaft that changes speed


class _Spectra:
    """One `first_s` after the start or a gap, and then one in each period, from up to 24 s of the envelope."""

    def __init__(self, first_s: float, period_s: float) -> None:
        self.end_s = 0.0
        self._first_s, self._period_s = first_s, period_s
        self._held = np.empty(0, np.float32)
        self._ahead = 0  # samples held past the next spectrum's end; negative until it is due

    def push(self, message: Message[Envelope]) -> Iterator[tuple[float, float, Modulation, Rates]]:
        """Each with its start and its end."""
        samples, rate = message.body.samples, message.body.rate_hz
        if not len(self._held) or abs(message.start_s - self.end_s) > 0.5 / rate:
            self._held, self._ahead = self._held[:0], -round(self._first_s * rate)
        history = round(_HISTORY_S * rate)
        self._held = np.concatenate([self._held[-history:], samples])
        self._ahead += len(samples)
        self.end_s = message.end_s
        while self._ahead >= 0:
            envelope = self._held[: len(self._held) - self._ahead][-history:]
            end_s = message.end_s - self._ahead / rate
            self._ahead -= round(self._period_s * rate)
            spectrum = modulation_spectrum(envelope, rate)
            yield end_s - len(envelope) / rate, end_s, spectrum, propeller_rates(spectrum)


class SpectraBySource:
    """Spectra for the mean over the channels, and for each source until its envelope stops."""

    def __init__(self, first_s: float = SHORTEST_S, period_s: float = 1.0) -> None:
        self._pace, self._spectra = (first_s, period_s), dict[int | None, _Spectra]()

    def push(self, source: int | None, message: Message[Any]) -> Iterator[tuple[float, float, Modulation, Rates]]:
        if source not in self._spectra:
            oldest_s = message.end_s - _HISTORY_S
            self._spectra = {key: each for key, each in self._spectra.items() if each.end_s > oldest_s}
            self._spectra[source] = _Spectra(*self._pace)
        return self._spectra[source].push(message)


class DemonStage(Stage):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._spectra = SpectraBySource()

    def process(self, message: Message[Envelope]) -> Iterator[Message[Demon]]:
        for start_s, end_s, spectrum, rates in self._spectra.push(None, message):
            yield message.derive(DEMON, start_s, end_s, Demon(**published(spectrum, rates, message.body.band_hz)))


def published(spectrum: Modulation, rates: Rates, band_hz: list[float]) -> dict[str, Any]:
    """The keys of a `demon` message."""
    return asdict(rates) | {
        "level_db": decibels(spectrum.power).astype(np.float32),
        "floor_db": decibels(spectrum.floor).astype(np.float32),
        "first_hz": 0.0,
        "step_hz": spectrum.step_hz,
        "band_hz": band_hz,
    }
