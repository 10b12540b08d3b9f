"""One comb, followed through its life by its fundamental."""

import math
import statistics
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hydrotone.algorithms.angles import APART_DEG, apart_deg, mean_deg

_GATE = 3.0  # standard deviations
_MOST_STRAIN = 60.0  # a line leaves after a minute just outside its gate, or six seconds far outside
_TRIAL_S = 10.0  # or a line that a sweeping comb has brushed would carry the family off
_PAUSE_S, _TO_RETURN = 20.0, 3  # after a silence, fewer of its tracks may have been taken up by another ship's lines
_NEAR_ORDERS = 10
_STRAYS_A_HZ = 0.05  # unrelated lines; with the odds that a line needs to join


class Tone(NamedTuple):
    frequency_hz: float
    snr_db: float
    bearing_deg: float | None = None

    @property
    def error_hz(self) -> float:
        """How far it may be from its tooth. Lines are not all measured over the same part of a Doppler sweep."""
        return math.hypot(0.03 if self.snr_db > 12 else 0.05, 2e-4 * self.frequency_hz)


@dataclass
class Member:
    order: int
    snr_db: float
    strain: float = 0.0
    trial_s: float = 0.0  # left before it has a say in the fundamental

    def weigh(self, gates: float, step_s: float) -> None:
        """It has been so many gates off its tooth for a step."""
        if gates > 1:
            self.strain += step_s * min(gates**2, _MOST_STRAIN / 6)
        else:
            self.strain, self.trial_s = 0.0, self.trial_s - step_s


@dataclass(eq=False)
class Family:
    """Its members stay while they are silent, so that it does not depend on which teeth are up."""

    number: int
    fundamental_hz: float
    first_s: float
    heard_s: float
    bearing_deg: float | None = None
    members: dict[int, Member] = field(default_factory=dict)  # by track

    def follow(self, time_s: float, step_s: float, tones: Mapping[int, Tone]) -> None:
        """Move with the members that are present, and let go of those that have kept off their teeth."""
        present = {track: tones[track] for track in self.members if track in tones}
        trusted = {track: tone for track, tone in present.items() if self.members[track].trial_s <= 0}
        if len(trusted) < (_TO_RETURN if time_s - self.heard_s > _PAUSE_S else 1):
            self.members = {track: each for track, each in self.members.items() if each.trial_s <= 0}
            return
        self.heard_s = time_s
        self.bearing_deg = mean_deg(tone.bearing_deg for tone in trusted.values())
        self.fundamental_hz = self._voted_hz(trusted)
        for track, tone in present.items():
            member = self.members[track]
            gates = abs(tone.frequency_hz - member.order * self.fundamental_hz) / (_GATE * tone.error_hz)
            member.snr_db = tone.snr_db
            member.weigh(math.inf if self.is_elsewhere(tone) else gates, step_s)
            if member.strain >= _MOST_STRAIN:
                del self.members[track]

    def odds(self, tone: Tone) -> float:
        """That a line is one of its teeth. They are low where it has few."""
        order = self._order_of(tone)
        miss = (tone.frequency_hz - order * self.fundamental_hz) / tone.error_hz
        if abs(miss) > _GATE or self.is_elsewhere(tone):
            return 0.0
        near = sum(abs(member.order - order) <= _NEAR_ORDERS for member in self.members.values())
        filled = (near + 0.05) / (2 * _NEAR_ORDERS)
        return filled * math.exp(-(miss**2) / 2) / (math.sqrt(math.tau) * tone.error_hz * _STRAYS_A_HZ)

    def is_elsewhere(self, tone: Tone) -> bool:
        return apart_deg(tone.bearing_deg, self.bearing_deg) > APART_DEG

    def release(self, tracks: Iterable[int]) -> None:
        for track in tracks:
            self.members.pop(track, None)

    def put_on_trial(self, track: int) -> None:
        self.members[track].trial_s = _TRIAL_S

    def adopt(self, tracks: Iterable[int], tones: Mapping[int, Tone], present: Mapping[int, Tone]) -> None:
        """A new track takes the place of a silent one on the same tooth."""
        joining = {track: Member(self._order_of(tones[track]), tones[track].snr_db) for track in tracks}
        orders = {member.order for track, member in joining.items() if track in present and track not in self.members}
        kept = {track: each for track, each in self.members.items() if track in present or each.order not in orders}
        self.members = kept | joining

    def remembered(self) -> dict[int, Tone]:
        """Where its members would be now."""
        members = self.members.items()
        return {track: Tone(each.order * self.fundamental_hz, each.snr_db, self.bearing_deg) for track, each in members}

    def _voted_hz(self, tones: Mapping[int, Tone]) -> float:
        """The mean of the members' fundamentals, in which those far from the median count for little."""
        votes = [
            (tone.frequency_hz / self.members[track].order, tone.error_hz / self.members[track].order)
            for track, tone in tones.items()
        ]
        votes_hz = [hz for hz, _ in votes]
        middle_hz = statistics.median([self.fundamental_hz, *votes_hz] if len(votes) == 2 else votes_hz)
        return statistics.fmean(votes_hz, [1 / (error**2 + (hz - middle_hz) ** 2) for hz, error in votes])

    def _order_of(self, tone: Tone) -> int:
        return max(round(tone.frequency_hz / self.fundamental_hz), 1)
