"""The watch: what is done each second, each few seconds, and at a gap or the end."""

import math
from collections.abc import Mapping, Sequence

from hydrotone.algorithms.demon.propeller import Rates
from hydrotone.algorithms.demon.spectrum import Modulation
from hydrotone.algorithms.vessels import by_lines, by_noise
from hydrotone.algorithms.vessels.lines import Tonal
from hydrotone.algorithms.vessels.memory import LineMemory
from hydrotone.algorithms.vessels.parting import part, second_vessel
from hydrotone.algorithms.vessels.passage import LEAD_S, QUIET_S, Passage, State
from hydrotone.algorithms.vessels.roster import Roster, Told
from hydrotone.algorithms.vessels.sound import Sound
from hydrotone.algorithms.vessels.sources import Sources

_LONGEST_GAP_S = 300.0
_LONGEST_STEP_S = 5.0  # a gap counts for no more, so that it is not taken for silence
_SILENCE_DB = -200.0  # a dead input is a gap, not a quiet sea
_STARTING_S, _FAINT_STARTING_S = 8.0, 90.0  # the detector has found the clear lines by then, and the faint ones
_SHORT_STREAM_S = 600.0
_REVIEW_S, _UPDATE_S, _PARTING_S = 5.0, 10.0, 15.0


class Vessels:
    """Call `update` about once a second of audio, and `finish` at the end. Each start is followed by one end.

    Give it DEMON spectra and an array's sources in between, as they come.
    """

    def __init__(self, first_number: int = 1, sound_speed_m_s: float = 1500.0) -> None:
        self._roster = Roster(first_number, sound_speed_m_s)
        self._memory, self._sea, self._sources = LineMemory(), Sound(), Sources()
        self._reviewed_s = self._updated_s = self._demon_s = -math.inf
        self._listened_s = 0.0  # since the start or a long gap
        self._announced = False  # in that time

    def hear_modulation(
        self, source: int | None, span_s: tuple[float, float], spectrum: Modulation, rates: Rates
    ) -> None:
        """Of one hydrophone, or of a source's beam."""
        self._demon_s = span_s[1]
        if source is None:
            self._sea.rhythm.hear(*span_s, spectrum, rates)
        else:
            self._sources.hear_modulation(source, span_s, spectrum, rates)

    def hear_sources(self, time_s: float, sources: Mapping[int, tuple[float, float]]) -> None:
        """By its number, each one's broadband level and bearing."""
        self._sources.hear(time_s, sources)

    def hear_gap(self, start_s: float, end_s: float, repeats: bool = False) -> list[Told]:
        """Where the audio `repeats`, hearing a sound again proves nothing more."""
        if repeats:
            self._roster.passages = self._roster.proved
        if repeats or end_s - start_s > _LONGEST_STEP_S:
            for line in self._memory.lines:
                line.interrupt()
        return self.finish(start_s) if end_s - start_s > _LONGEST_GAP_S else []

    def update(
        self, time_s: float, tonals: Sequence[Tonal], broadband_db: float, calibration_db: float | None = None
    ) -> list[Told]:
        """`calibration_db` takes the broadband level to dB re 1 uPa."""
        roster, before_s = self._roster, self._roster.time_s
        if time_s <= before_s or not _SILENCE_DB < broadband_db < math.inf:
            return []
        told = self.finish(before_s) if time_s - before_s > _LONGEST_GAP_S else []  # after a dead input
        step_s = min(time_s - before_s, _LONGEST_STEP_S) if self._listened_s else 1.0
        self._listened_s += step_s
        roster.advance(time_s, step_s)
        self._sea.hear(time_s, broadband_db)
        self._sea.calibration_db = calibration_db
        self._share(time_s, step_s, tonals)
        if time_s - self._reviewed_s >= _REVIEW_S:
            self._reviewed_s = time_s
            self._review(time_s)
        told += self._announce()
        told += self._close([each for each in roster.passages if each.state is State.GONE])
        if time_s - self._updated_s >= _UPDATE_S:
            self._updated_s = time_s
            told += roster.updates(self._sea)
        return told

    def finish(self, time_s: float) -> list[Told]:
        """End the open passages. A stretch too short to show that its lines are constant counts them as a vessel."""
        if not self._listened_s:
            return []
        roster = self._roster
        if not self._announced and self._listened_s < _SHORT_STREAM_S:
            by_lines.reconsider(roster, self._memory.lines)
        by_noise.share(roster, self._sea, self._sources, ended_after_s=self._listened_s)
        for passage in roster.passages:
            if not passage.silent_s:
                passage.hear(min(time_s, roster.time_s + _LONGEST_STEP_S))
        told = self._announce()
        told += self._close(roster.passages)
        self._memory.sleep()
        self._sea, self._sources, self._listened_s, self._announced = Sound(self._sea.rhythm), Sources(), 0.0, False
        return told

    def _share(self, time_s: float, step_s: float, tonals: Sequence[Tonal]) -> None:
        starting = self._listened_s <= _STARTING_S
        uncovering = self._listened_s <= _FAINT_STARTING_S or self._sea.at_new_low
        by_lines.share(self._roster, self._memory.update(time_s, step_s, tonals, starting, uncovering))
        by_noise.share(self._roster, self._sea, self._sources)
        for passage in self._roster.passages:
            by_lines.steer(passage, self._sources, time_s)
            by_lines.weigh(passage, time_s, step_s, self._sea.is_loud)

    def _review(self, time_s: float) -> None:
        """The work that is not needed every second."""
        roster, has_demon = self._roster, time_s - self._demon_s <= LEAD_S
        for passage in list(roster.passages):
            passage.trim()
            if passage.state is State.PRESENT:
                self._part_if_two(passage, time_s)
            elif not passage.number and (passage.lines or not has_demon):  # a swell with no rhythm needs a line too
                by_noise.judge_hump(passage, self._sea)
        if not self._sea.is_raised:  # or they may only be hidden
            by_lines.reconsider(roster, [line for line in self._memory.lines if line.silent_s > QUIET_S])
        roster.forget_ended()
        for sound in self._sea, *self._sources:
            sound.forget(roster.oldest_s - LEAD_S)

    def _part_if_two(self, passage: Passage, time_s: float) -> None:
        is_latest = passage is self._roster.passages[-1]
        second = second_vessel(passage, time_s, self._sea if is_latest else None)
        passage.differed_s = passage.differed_s + _REVIEW_S if second else 0.0
        if second and passage.differed_s >= _PARTING_S:
            self._roster.passages.append(part(passage, second, time_s, self._sea))

    def _announce(self) -> list[Told]:
        told = self._roster.announce(self._sea)
        self._announced |= bool(told)
        return told

    def _close(self, gone: list[Passage]) -> list[Told]:
        self._memory.forget({line for passage in gone if passage.number for line in passage.lines})
        return self._roster.close(gone, self._sea)
