"""The sounds of an array's sources, kept through a change of number or a short loss."""

from collections.abc import Iterator, Mapping

from hydrotone.algorithms.demon.propeller import Rates
from hydrotone.algorithms.demon.spectrum import Modulation
from hydrotone.algorithms.vessels.passage import LEAD_S
from hydrotone.algorithms.vessels.sound import Sound


class Sources:
    def __init__(self) -> None:
        self._sounds: dict[int, Sound] = {}  # by the source's number

    def __iter__(self) -> Iterator[Sound]:
        return iter(self._sounds.values())

    def hear(self, time_s: float, sources: Mapping[int, tuple[float, float]]) -> None:
        """Each one's broadband level and bearing. One that has only changed its number goes on as it was."""
        known, heard = self._sounds, {}
        for number, (_, bearing_deg) in sources.items():
            if number in known and (known[number].is_near(bearing_deg) or not known[number].is_heard(time_s)):
                heard[number] = known.pop(number)
        for number, (level_db, bearing_deg) in sources.items():
            if number not in heard:
                lost = (old for old, each in known.items() if each.is_heard(time_s) and each.is_near(bearing_deg))
                old = next(lost, None)
                heard[number] = Sound() if old is None else known.pop(old)
            heard[number].hear(time_s, level_db, bearing_deg)
        waiting = {number: each for number, each in known.items() if each.last_s > time_s - LEAD_S}
        self._sounds = waiting | heard

    def hear_modulation(self, source: int, span_s: tuple[float, float], spectrum: Modulation, rates: Rates) -> None:
        if (sound := self._sounds.get(source)) and not sound.is_drowned(self, rates):
            sound.rhythm.hear(*span_s, spectrum, rates)

    def drop(self, sound: Sound) -> None:
        """What its beam hears from now on is a new sound."""
        self._sounds = {number: each for number, each in self._sounds.items() if each is not sound}
