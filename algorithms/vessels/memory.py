"""Follows lines from track to track, so that hum is still hum after a ship has hidden it."""

import statistics
from collections.abc import Sequence

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.ignore import MAINS
from hydrotone.algorithms.matching import one_to_one
from hydrotone.algorithms.vessels.lines import (
    CLEAR_SNR_DB,
    LONGEST_CALL_S,
    PAUSE_S,
    STEADY_S,
    KnownLine,
    Tonal,
    by_family,
    reach_hz,
)

_MOST_SILENT = 1000
# Claims on a measurement, the strongest first. Settled background goes before tracks, which may swap as lines cross.
_SETTLED_THERE, _SAME_TRACK, _LAST_THERE = range(3)


class LineMemory:
    def __init__(self) -> None:
        self.lines: list[KnownLine] = []

    def update(
        self, time_s: float, step_s: float, tonals: Sequence[Tonal], starting: bool, uncovering: bool
    ) -> list[KnownLine]:
        """The lines heard now. A new one is background on mains, when `starting`, or if faint when `uncovering`."""
        for line in self.lines:
            line.silent_s += step_s
        frequency_hz = np.array([tonal.frequency_hz for tonal in tonals], float)
        known = self._match(tonals, frequency_hz)
        heard = []
        for index, (tonal, mains) in enumerate(zip(tonals, map(MAINS.covers, frequency_hz.tolist()), strict=True)):
            assumed = starting or (uncovering and tonal.snr_db < CLEAR_SNR_DB)
            line = known.get(index) or KnownLine(tonal, time_s, background=mains or assumed, assumed=assumed)
            line.hear(time_s, step_s, tonal, mains)
            heard.append(line)
        silent = [line for line in self.lines if 0 < line.silent_s < line.memory_s]
        self.lines = heard + silent[:_MOST_SILENT]
        for family, lines in by_family(heard).items():
            for line in _changed_together(lines) if family is None else _teeth_to_wake(lines):
                line.wake(time_s)
        return heard

    def forget(self, lines: set[KnownLine]) -> None:
        """Those of a vessel that has gone, or they would be taken for the next one's."""
        gone = {line for line in lines if line.silent_s and (line.assumed or not line.background)}
        self.lines = [line for line in self.lines if line not in gone]

    def sleep(self) -> None:
        """Call it at a long gap. What is there both before and after it is background."""
        self.lines = [line for line in self.lines if line.silent_s <= PAUSE_S or line.heard_s > STEADY_S]
        for line in self.lines:
            line.background, line.assumed = True, False

    def _match(self, tonals: Sequence[Tonal], frequency_hz: RealArray) -> dict[int, KnownLine]:
        """Known lines by index into `tonals`."""
        if not tonals:
            return {}
        by_track = {tonal.track: index for index, tonal in enumerate(tonals)}
        expected_hz = [(line.home if line.background else line.now).frequency_hz for line in self.lines]
        nearest = np.abs(np.array(expected_hz)[:, None] - frequency_hz).argmin(axis=1).tolist()
        claims = []
        for number, (line, hz, index) in enumerate(zip(self.lines, expected_hz, nearest, strict=True)):
            miss_hz = abs(tonals[index].frequency_hz - hz)
            if miss_hz <= reach_hz(hz):
                is_settled = line.background and not line.assumed and line.heard_s > LONGEST_CALL_S
                claims.append((_SETTLED_THERE if is_settled else _LAST_THERE, miss_hz, number, index))
            if line.now.track in by_track:
                claims.append((_SAME_TRACK, line.silent_s, number, by_track[line.now.track]))
        matches = one_to_one((index, number) for *_, number, index in sorted(claims))
        return {index: self.lines[number] for index, number in matches.items()}


def _changed_together(lines: list[KnownLine], enough: float = 2) -> list[KnownLine]:
    """Background lines that change together are no background."""
    stirred = [line for line in lines if line.is_stirred]
    return stirred if len(stirred) >= enough else []


def _teeth_to_wake(teeth: list[KnownLine]) -> list[KnownLine]:
    """Once half of a comb is no background, nor is the rest."""
    enough = max(2, len(teeth) / 2)
    awake = [line for line in teeth if not line.background] + _changed_together(teeth, enough)
    if len(awake) < enough:
        return []
    # A line much older than its family is hum that a harmonic is crossing.
    oldest_s = statistics.median(line.first_s for line in awake) - LONGEST_CALL_S
    return [line for line in teeth if line.background and line.first_s > oldest_s]
