"""Groups tracks into families. A family is followed, not found anew: a search only begins one, or corrects one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

import numpy as np

from hydrotone.algorithms.angles import APART_DEG, apart_deg, mean_deg
from hydrotone.algorithms.harmonics.combs import find_combs
from hydrotone.algorithms.harmonics.family import Family, Tone

MOST_LINES = 500
_MEMORY_S = 150.0  # teeth fade at different times, so a comb that is silent for longer has gone
_SAME = 0.012  # the whole Doppler swing of a ship at 17 knots
_REVIEW_S, _SETTLED_REVIEW_S = 3.0, 15.0  # the second, while few teeth come and no correction is pending
_YOUNG_S = 60.0
_HIGHEST_MULTIPLE = 3  # of a family's fundamental, for a comb of its further teeth
# Each search adds a comb's score to the case for it. A clear new comb is taken at once, and no correction is.
_MOST_SCORE, _TO_BEGIN, _TO_CORRECT = 8.0, 4.0, 24.0


@dataclass
class _Comb:
    fundamental_hz: float
    tracks: set[int]
    case: float

    def is_like(self, hz: float) -> bool:
        return abs(hz / self.fundamental_hz - 1) < _SAME


class Families:
    """A fundamental need not be present. Call `update` about once a second."""

    def __init__(self, first_number: int = 1) -> None:
        self._numbers = count(first_number)
        self._families: list[Family] = []
        self._beginning: list[_Comb] = []
        self._correcting: list[_Comb] = []
        self._time_s = self._reviewed_s = -math.inf
        self._reviewed_teeth = 0

    def update(self, time_s: float, tones: Mapping[int, Tone]) -> dict[int, Family]:
        """The family of each track that has one."""
        step_s, self._time_s = min(time_s - self._time_s, _REVIEW_S), time_s
        self._families = [each for each in self._families if time_s - each.heard_s <= _MEMORY_S]
        for family in self._families:
            family.follow(time_s, step_s, tones)
        self._families = [each for each in self._families if len({m.order for m in each.members.values()}) > 1]
        self._recruit(tones)
        self._begin(tones)
        teeth = sum(len(family.members) for family in self._families)
        is_settled = not self._correcting and abs(teeth - self._reviewed_teeth) <= teeth / 10
        if time_s - self._reviewed_s >= (_SETTLED_REVIEW_S if is_settled else _REVIEW_S):
            self._reviewed_s, self._reviewed_teeth = time_s, teeth
            self._review(tones)
        return {track: family for family in self._families for track in family.members if track in tones}

    def _free(self, tones: Mapping[int, Tone]) -> dict[int, Tone]:
        taken = {track for family in self._heard() for track in family.members}
        return {track: tone for track, tone in tones.items() if track not in taken}

    def _recruit(self, tones: Mapping[int, Tone]) -> None:
        """A free line joins, on trial, the family whose tooth it most likely is."""
        heard = self._heard()
        for track, tone in self._free(tones).items():
            odds = {family: family.odds(tone) for family in heard}
            if max(odds.values(), default=0) > 1:
                family = max(odds, key=odds.__getitem__)
                self._give(family, {track}, tones, tones)
                family.put_on_trial(track)

    def _begin(self, tones: Mapping[int, Tone]) -> None:
        """A comb among the free lines begins a family, unless it is one that is known."""
        found = [comb for group in _by_bearing(self._free(tones)) for comb in _search(group, {})]
        self._beginning = _with_earlier(found, self._beginning)
        for comb in self._beginning:
            if comb.case < _TO_BEGIN:
                continue
            bearing_deg = mean_deg(tones[track].bearing_deg for track in comb.tracks)
            near = (each for each in self._families if apart_deg(each.bearing_deg, bearing_deg) <= APART_DEG)
            family = next((each for each in near if self._goes_on(each, comb, tones)), None)
            if not family and not self._completes(comb, tones):
                family = Family(next(self._numbers), comb.fundamental_hz, self._time_s, self._time_s, bearing_deg)
                self._families.append(family)
            if family:
                self._give(family, comb.tracks, tones, tones)

    def _completes(self, comb: _Comb, tones: Mapping[int, Tone]) -> bool:
        """The first teeth to come up may have begun a family at a multiple. If so, that is corrected at once."""
        for whole in self._corrections(tones):
            is_young = all(self._time_s - each.first_s < _YOUNG_S for each in _held(whole, self._heard()))
            if is_young and 2 * len(whole.tracks & comb.tracks) > len(comb.tracks):
                self._correct(whole, tones)
                return True
        return False

    def _goes_on(self, family: Family, comb: _Comb, tones: Mapping[int, Tone]) -> bool:
        """Whether the comb is more of its teeth. A silent family may have shifted meanwhile, and is moved there."""
        multiple = max(round(comb.fundamental_hz / family.fundamental_hz), 1)
        if multiple > _HIGHEST_MULTIPLE:
            return False
        if family.heard_s < self._time_s:
            if returned := multiple <= 2 and comb.is_like(multiple * family.fundamental_hz):
                family.fundamental_hz, family.heard_s = comb.fundamental_hz / multiple, self._time_s
            return returned
        top = max((tones[track] for track in comb.tracks), key=lambda tone: tone.frequency_hz)
        miss_hz = abs(multiple * family.fundamental_hz / comb.fundamental_hz - 1) * top.frequency_hz
        return miss_hz < min(3 * top.error_hz, family.fundamental_hz / 10)

    def _review(self, tones: Mapping[int, Tone]) -> None:
        """A comb that keeps explaining a family's lines better takes its place."""
        self._correcting = _with_earlier(self._corrections(tones), self._correcting)
        for comb in self._correcting:
            if comb.case >= _TO_CORRECT:
                self._correct(comb, tones)

    def _corrections(self, tones: Mapping[int, Tone]) -> list[_Comb]:
        """From a search of all the lines, silent teeth too."""
        if not (heard := self._heard()):
            return []
        former_hz = {track: family.fundamental_hz for family in heard for track in family.members}
        found = [comb for group in _by_bearing(self._known(tones)) for comb in _search(group, former_hz)]
        return [comb for comb in found if self._may_lower(comb) and _corrects(comb, _held(comb, heard))]

    def _may_lower(self, comb: _Comb) -> bool:
        """A fine comb's Doppler shift sweeps it past some high multiple of any other machine's fundamental."""
        old = (each for each in _held(comb, self._heard()) if self._time_s - each.first_s >= _YOUNG_S)
        return all(round(each.fundamental_hz / comb.fundamental_hz) <= _HIGHEST_MULTIPLE for each in old)

    def _correct(self, comb: _Comb, tones: Mapping[int, Tone]) -> None:
        """The oldest of the families that it holds goes on as the comb."""
        known = self._known(tones)
        for family in _held(comb, self._heard())[:1]:
            family.fundamental_hz, family.members = comb.fundamental_hz, {}
            self._give(family, comb.tracks & known.keys(), known, tones)

    def _give(self, family: Family, tracks: set[int], known: Mapping[int, Tone], tones: Mapping[int, Tone]) -> None:
        for other in self._families:
            other.release(tracks)
        family.adopt(tracks, known, tones)

    def _heard(self) -> list[Family]:
        return [each for each in self._families if each.heard_s == self._time_s]

    def _known(self, tones: Mapping[int, Tone]) -> dict[int, Tone]:
        return self._free(tones) | {track: tone for each in self._heard() for track, tone in each.remembered().items()}


def _held(comb: _Comb, families: list[Family]) -> list[Family]:
    """Those that have most of their lines in the comb."""
    return [each for each in families if 4 * len(comb.tracks.intersection(each.members)) >= 3 * len(each.members) > 0]


def _corrects(comb: _Comb, held: list[Family]) -> bool:
    if len(held) > 1:
        # Two ships also fit one finer comb while the Doppler shift makes their ratio simple, but show no more teeth.
        further = len(comb.tracks.difference(*(each.members for each in held)))
        return further > 1 or any(comb.is_like(each.fundamental_hz) for each in held)
    if not held or comb.is_like(held[0].fundamental_hz):
        return False
    return comb.fundamental_hz < held[0].fundamental_hz or comb.tracks >= held[0].members.keys()


def _with_earlier(combs: list[_Comb], earlier: list[_Comb]) -> list[_Comb]:
    for comb in combs:
        same = (each for each in earlier if comb.is_like(each.fundamental_hz) and comb.tracks & each.tracks)
        comb.case += sum(each.case for each in same)
    return combs


def _by_bearing(tones: Mapping[int, Tone]) -> list[dict[int, Tone]]:
    """Groups that lie apart from each other. Lines with no bearing go with the largest."""
    located = sorted((tone.bearing_deg, track) for track, tone in tones.items() if tone.bearing_deg is not None)
    groups: list[dict[int, Tone]] = [{}]
    for index, (bearing_deg, track) in enumerate(located):
        if index and bearing_deg - located[index - 1][0] > APART_DEG:
            groups.append({})
        groups[-1][track] = tones[track]
    if len(groups) > 1 and apart_deg(located[0][0], located[-1][0]) <= APART_DEG:
        groups[0].update(groups.pop())
    max(groups, key=len).update({track: tone for track, tone in tones.items() if tone.bearing_deg is None})
    return groups


def _search(tones: Mapping[int, Tone], former_hz: Mapping[int, float]) -> list[_Comb]:
    """Among the `MOST_LINES` of highest SNR."""
    if len(tones) < 2:
        return []
    strongest = sorted(tones, key=lambda track: -tones[track].snr_db)[:MOST_LINES]
    tracks = sorted(strongest, key=lambda track: tones[track].frequency_hz)
    rows = [(tones[track].frequency_hz, tones[track].snr_db, former_hz.get(track, 0.0)) for track in tracks]
    return [
        _Comb(comb.fundamental_hz, {tracks[index] for index in comb.members}, min(comb.score, _MOST_SCORE))
        for comb in find_combs(*np.array(rows, float).T)
    ]
