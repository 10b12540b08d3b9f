"""Sources, followed round the circle that the array measures. Angles are in degrees, and times in seconds."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.detect.course import Course
from hydrotone.algorithms.matching import one_to_one

_PROOF_STEPS = 3  # that confirm a source, or show that it has gone: most of a long window, which one sound can fill
_KEPT_S, _HIDDEN_S = 120.0, 600.0  # since it was last heard; and since it was measured, if it is behind another
_PARTING_S = 20.0
_NARROWEST_DEG, _WIDEST_DEG = 3.0, 25.0  # gates
_SHADOW = 3.0  # half widths of a beam, within which two sources make one peak
_RULES_DB = 6.0  # a source that is so much louder than one in its shadow has the peak to itself
# How fast the variance of the rate of turn grows. On a straight course that rate changes by up to 0.035 times its own
# square each second, for about 10 s on end. The rest is for changes of course.
_STRAIGHT_AGILITY, _LEAST_AGILITY = 10 * 0.035**2, 2e-6


class Contact(NamedTuple):
    """A peak of the broadband record, or a line."""

    angle_deg: float
    half_width_deg: float  # of the beam there
    error_deg: float
    height_db: float  # of the record there
    other_deg: float | None = None  # the elevation of a line, if that is known beside its bearing
    is_sure: bool = True  # a line whose angle is in doubt may join a source, but does not steer it
    may_start: bool = True


@dataclass(eq=False)
class Source:
    course: Course
    proof_s: float  # `_PROOF_STEPS` in seconds
    born_s: float
    heard_s: float
    fixed_s: float  # when its angle was last measured
    height_db: float
    half_width_deg: float  # of the beam that last measured it
    number: int = 0  # until it is confirmed
    other_deg: float | None = None
    together_s: float = 0.0  # for which it has run with an older one
    founders: set[int] = field(default_factory=set)  # the lines that it had before it had a peak
    is_broadband: bool = False
    is_hidden: bool = False  # in the beam of a source that is as loud or louder

    def is_present(self, time_s: float) -> bool:
        return bool(self.number) and time_s - self.heard_s <= self.proof_s

    def goes_on(self, time_s: float) -> bool:
        if self.together_s > max((self.heard_s - self.born_s) / 2, self.proof_s):
            return False
        if self.is_present(time_s):
            return time_s - self.fixed_s <= _HIDDEN_S
        if self.number:
            return time_s - self.heard_s <= _KEPT_S and 3 * self.course.doubt(time_s) <= _WIDEST_DEG
        return time_s - self.heard_s <= self.proof_s / 2

    def turn_to(self, angle_deg: float, time_s: float) -> float:
        return (angle_deg - self.course.at(time_s) + 180) % 360 - 180

    def miss(self, contact: Contact, time_s: float) -> float:
        """In gates."""
        gate = max(contact.half_width_deg, self.half_width_deg, 3 * self.course.doubt(time_s), _NARROWEST_DEG)
        return abs(self.turn_to(contact.angle_deg, time_s)) / min(gate, _WIDEST_DEG)

    def runs_with(self, other: "Source", time_s: float) -> bool:
        """Whether the two share a beam, and their courses will not soon part them."""
        reach_deg = max(self.half_width_deg + other.half_width_deg, _NARROWEST_DEG)
        drift_deg = abs(self.course.slope - other.course.slope) * _PARTING_S
        return abs(self.turn_to(other.course.at(time_s), time_s)) < reach_deg and drift_deg < reach_deg / 2

    def steer(self, contacts: list[Contact], time_s: float) -> None:
        course, weights = self.course, [contact.error_deg**-2 for contact in contacts]
        turn = float(np.average([self.turn_to(contact.angle_deg, time_s) for contact in contacts], weights=weights))
        course.advance(time_s, _LEAST_AGILITY + _STRAIGHT_AGILITY * course.slope**4)
        # The lines of one source share their errors. A miss of over three deviations makes the course less sure.
        variance = 1 / max(weights)
        surprise = max(turn**2 / 9 - course.cell_variance - variance, 0)
        course.cell_variance += surprise
        course.slope_variance += surprise / self.proof_s**2
        course.correct(course.cell + turn, variance)
        self.heard_s = self.fixed_s = time_s
        self.half_width_deg = min(contact.half_width_deg for contact in contacts)


class SourceTracker:
    def __init__(self, first_number: int = 1) -> None:
        self._next_number, self._step_s = first_number, math.nan
        self._sources: list[Source] = []  # the oldest first
        self.owners: dict[int, Source] = {}  # by the line's number

    def update(self, time_s: float, step_s: float, peaks: list[Contact], lines: dict[int, Contact]) -> list[Source]:
        """Call it every `step_s`. Returns the sources that are present."""
        self._sources, self._step_s = [each for each in self._sources if each.goes_on(time_s)], step_s
        self._share_peaks(time_s, peaks)
        self._share_lines(time_s, lines)
        for i, source in enumerate(self._sources):
            is_twice = any(source.runs_with(older, time_s) for older in self._sources[:i] if older.is_present(time_s))
            source.together_s = source.together_s + step_s if is_twice else 0.0
            if not (source.number or is_twice) and source.fixed_s - source.born_s >= source.proof_s - step_s / 2:
                source.number, self._next_number = self._next_number, self._next_number + 1
        return [each for each in self._sources if each.is_present(time_s)]

    def _share_peaks(self, time_s: float, peaks: list[Contact]) -> None:
        """Sources that cross make one peak between them. It steers neither, so both come out on their own courses."""
        owners = self._owners_of(peaks, time_s)
        lost = [each for each in self._sources if each.is_broadband and each.is_present(time_s)]
        lost = [each for each in lost if each not in owners and not each.founders]
        for source in self._sources:
            source.is_hidden = False
        for peak, owner in zip(peaks, owners, strict=True):
            reach_deg = max(_SHADOW * peak.half_width_deg, _NARROWEST_DEG)
            hidden = [each for each in lost if abs(each.turn_to(peak.angle_deg, time_s)) < reach_deg]
            if not owner and len(hidden) == 1 and not hidden[0].is_hidden:  # it has turned sooner than its course
                lost.remove(owner := hidden.pop())
            for source in hidden:
                source.heard_s, source.is_hidden = time_s, True
            if owner or len(hidden) < 2:
                self._give(peak, owner or self._begin(peak, time_s), hidden, time_s)

    def _owners_of(self, peaks: list[Contact], time_s: float) -> list[Source | None]:
        claims = [
            (not source.is_present(time_s), miss + abs(peak.height_db - source.height_db) / (2 * _RULES_DB), i, j)
            for i, peak in enumerate(peaks)
            for j, source in enumerate(self._sources)
            if (miss := source.miss(peak, time_s)) < 1
        ]
        owners = one_to_one((i, j) for _, _, i, j in sorted(claims))
        return [self._sources[owners[i]] if i in owners else None for i in range(len(peaks))]

    @staticmethod
    def _give(peak: Contact, owner: Source, hidden: list[Source], time_s: float) -> None:
        owner.heard_s, owner.is_broadband = time_s, True
        owner.is_hidden = bool(owner.number) and any(each.height_db > owner.height_db - _RULES_DB for each in hidden)
        if not owner.is_hidden:
            owner.height_db = peak.height_db
            if not owner.founders:  # or a ship that comes up on its bearing would carry it off
                owner.steer([peak], time_s)

    def _share_lines(self, time_s: float, lines: dict[int, Contact]) -> None:
        """A line stays with its source while it fits, which carries that source through a crossing."""
        before, self.owners = self.owners, {}
        for number, line in sorted(lines.items(), key=lambda item: item[1].error_deg):
            fitting = [source for source in self._sources if source.miss(line, time_s) < 1]
            present = [source for source in fitting if source.is_present(time_s)]
            if (owner := before.get(number)) not in present:
                # Of those that are not present, the oldest takes it, so that two do not grow up side by side.
                owner = min(present, key=lambda each: each.miss(line, time_s), default=next(iter(fitting), None))
            if owner := owner or (self._begin(line, time_s) if line.may_start else None):
                self.owners[number] = owner
        for source in self._sources:
            own = {n: lines[n] for n, owner in self.owners.items() if owner is source and lines[n].is_sure}
            source.is_broadband &= source.heard_s == time_s or not own
            source.founders = source.founders & own.keys() if source.is_broadband else set(own)
            if steering := [line for n, line in own.items() if n in source.founders or not source.founders]:
                source.other_deg = steering[0].other_deg
                source.height_db = source.height_db if source.is_broadband else steering[0].height_db
                if source.fixed_s < time_s:
                    source.steer(steering, time_s)

    def _begin(self, contact: Contact, time_s: float) -> Source:
        course, proof_s = Course(time_s, contact.angle_deg, contact.error_deg**2), _PROOF_STEPS * self._step_s
        self._sources.append(Source(course, proof_s, time_s, time_s, time_s, contact.height_db, contact.half_width_deg))
        return self._sources[-1]
