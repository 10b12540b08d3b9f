"""DEMON spectra for the vessel stage.

They are made anew here, and less often: the `demon` node sheds work first, and takes from the node that finds vessels.
"""

from collections.abc import Iterator

from hydrotone.stream.core.message import Message
from hydrotone.stream.core.taps import Envelope
from hydrotone.stream.settings import Settings
from hydrotone.stream.stages.base import Stage
from hydrotone.stream.stages.between import RHYTHM, Rhythm
from hydrotone.stream.stages.demon import SpectraBySource

_FIRST_S = 3.0  # of audio before the first spectrum
_PERIOD_S = 4.0  # between spectra: a propeller changes slowly, and each costs time in the node that finds lines


class RhythmStage(Stage):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._spectra = SpectraBySource(_FIRST_S, _PERIOD_S)

    def process(self, message: Message[Envelope]) -> Iterator[Message[Rhythm]]:
        source = getattr(message.body, "source", None)
        for start_s, end_s, spectrum, rates in self._spectra.push(source, message):
            power, floor = spectrum.power.astype("f4"), spectrum.floor.astype("f4")
            body = Rhythm(source, power, floor, spectrum.step_hz, rates.shaft_hz, rates.blade_hz, rates.blades)
            yield message.derive(RHYTHM, start_s, end_s, body)
