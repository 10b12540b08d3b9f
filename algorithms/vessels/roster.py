"""The open passages: which one is under way on a bearing, and their numbers, starts and ends."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from hydrotone.algorithms.angles import APART_DEG, apart_deg
from hydrotone.algorithms.vessels.facts import Facts, describe
from hydrotone.algorithms.vessels.lines import KnownLine
from hydrotone.algorithms.vessels.passage import QUIET_S, Passage
from hydrotone.algorithms.vessels.sound import Sound

Name = Literal["vessel_start", "vessel_update", "vessel_end"]


class Told(NamedTuple):
    event: Name
    facts: Facts


class Roster:
    """`sea` is always what one hydrophone hears."""

    def __init__(self, first_number: int, sound_speed_m_s: float) -> None:
        self.time_s = -math.inf
        self.passages: list[Passage] = []  # the latest last
        self._ended: list[Passage] = []  # those that an open one overlaps
        self._next_number, self._sound_speed_m_s = first_number, sound_speed_m_s

    @property
    def proved(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.number]

    @property
    def oldest_s(self) -> float:
        return min([self.time_s, *(passage.start_s for passage in self.passages)])

    def advance(self, time_s: float, step_s: float) -> None:
        """Each passage is silent until it is heard again."""
        self.time_s = time_s
        for passage in self.passages:
            passage.silent_s += step_s

    def under_way(self, bearing_deg: float | None, among: Iterable[Passage] | None = None) -> Passage | None:
        """The nearest in bearing or, of equals, the latest."""
        passages = [each for each in (self.passages if among is None else among) if each.silent_s <= QUIET_S]
        nearest = min(reversed(passages), key=lambda each: apart_deg(each.bearing_deg, bearing_deg), default=None)
        return nearest if nearest and apart_deg(nearest.bearing_deg, bearing_deg) <= APART_DEG else None

    def open(self, start_s: float, bearing_deg: float | None) -> Passage:
        self.passages.append(Passage(start_s, self.time_s, bearing_deg=bearing_deg))
        return self.passages[-1]

    def latest_or_new(self) -> Passage:
        """For a sound that has no bearing."""
        return self.under_way(None) or self.open(self.time_s, None)

    def give(self, lines: Iterable[KnownLine], passage: Passage) -> None:
        """A line has one owner."""
        if new := set(lines) - passage.lines:
            for other in self.passages:
                other.release(new)
            passage.lines |= new

    def announce(self, sea: Sound) -> list[Told]:
        """Number those that have just been proved, unless they are more of a vessel that is present."""
        told = []
        for passage in [each for each in self.passages if each.evidence and not each.number]:
            same = None if passage.is_parted else self.under_way(passage.bearing_deg, self.proved)
            if same and not (same.sounds and passage.sounds):
                same.absorb(passage)
                self.passages.remove(passage)
            else:
                passage.begin(self._next_number, earliest_s=sea.first_s)
                self._next_number += 1
                told.append(self._tell("vessel_start", passage, sea))
        return told

    def updates(self, sea: Sound) -> list[Told]:
        return [self._tell("vessel_update", passage, sea) for passage in self.proved]

    def close(self, gone: list[Passage], sea: Sound) -> list[Told]:
        """One that was only suspected goes without a word."""
        proved = [passage for passage in gone if passage.number]
        self.passages = [passage for passage in self.passages if passage not in gone]
        self._ended += proved
        return [self._tell("vessel_end", passage, sea) for passage in proved]

    def forget_ended(self) -> None:
        oldest_s = self.oldest_s
        self._ended = [passage for passage in self._ended if passage.last_s > oldest_s]

    def _tell(self, event: Name, passage: Passage, sea: Sound) -> Told:
        others = [each for each in self.passages + self._ended if each is not passage]
        facts = describe(passage, sea, others, self._sound_speed_m_s, is_gone=event == "vessel_end")
        passage.peak_s = facts.peak_s
        return Told(event, facts)
