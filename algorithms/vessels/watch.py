"""Gives all that is heard to passages, and opens, proves, parts and closes them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from hydrotone.algorithms.angles import APART_DEG, apart_deg, mean_deg
from hydrotone.algorithms.demon.propeller import Rates
from hydrotone.algorithms.demon.spectrum import Modulation
from hydrotone.algorithms.ignore import MAINS
from hydrotone.algorithms.vessels.course import is_hump
from hydrotone.algorithms.vessels.facts import Facts, describe
from hydrotone.algorithms.vessels.lines import KnownLine, LineMemory, Tonal, by_family
from hydrotone.algorithms.vessels.parting import part, second_vessel
from hydrotone.algorithms.vessels.passage import QUIET_S, Evidence, Passage, State
from hydrotone.algorithms.vessels.sound import Sound

_LONGEST_GAP_S = 300.0
_LONGEST_STEP_S = 5.0  # a gap counts for no more, so that it is not taken for silence
_SILENCE_DB = -200.0  # a dead input is a gap, not a quiet sea
_STARTING_S, _FAINT_STARTING_S = 8.0, 90.0  # the detector has found the clear lines by then, and the faint ones
_SHORT_STREAM_S = 600.0
_REVIEW_S, _UPDATE_S, _PARTING_S = 5.0, 10.0, 15.0
_RAISED_DB, _LOUD_DB = 3.0, 5.0
_LEAD_S = 120.0  # of the past that a passage may still claim when it opens
# Proof by lines. Three take 24 s once they hold their pitch, which outlasts a call, and fifteen take 5 s.
_CROWD, _THRONG, _LINE_SECONDS = 3, 15, 72.0
_SPECTRA = 3  # with the same propeller, for proof; one fewer where the audio ends
_CLIP_S = (6.5, 11.0)  # a clip of this length has only one spectrum that is long enough to go by

Name = Literal["vessel_start", "vessel_update", "vessel_end"]


class Told(NamedTuple):
    event: Name
    facts: Facts


class Vessels:
    """Call `update` about once a second of audio, and `finish` at the end. Each start is followed by one end.

    Give it DEMON spectra and an array's sources in between, as they come.
    """

    def __init__(self, first_number: int = 1, sound_speed_m_s: float = 1500.0) -> None:
        self._next_number, self._sound_speed_m_s = first_number, sound_speed_m_s
        self._memory, self._sea = LineMemory(), Sound()
        self._sources: dict[int, Sound] = {}
        self._passages: list[Passage] = []
        self._ended: list[Passage] = []  # those that an open one overlaps
        self._time_s = self._reviewed_s = self._updated_s = self._demon_s = -math.inf
        self._listened_s = 0.0
        self._announced = False

    def hear_modulation(
        self, source: int | None, span_s: tuple[float, float], spectrum: Modulation, rates: Rates
    ) -> None:
        """Of one hydrophone, or of a source's beam."""
        self._demon_s = span_s[1]
        if source is None:
            self._sea.rhythm.hear(*span_s, spectrum, rates)
        elif (sound := self._sources.get(source)) and not sound.is_drowned(self._sources.values(), rates):
            sound.rhythm.hear(*span_s, spectrum, rates)

    def hear_sources(self, time_s: float, sources: Mapping[int, tuple[float, float]]) -> None:
        """Each one's broadband level and bearing. One that has only changed its number goes on as it was."""
        known, self._sources = self._sources, {}
        for number, (_, bearing_deg) in sources.items():
            if number in known and (known[number].is_near(bearing_deg) or not known[number].is_heard(time_s)):
                self._sources[number] = known.pop(number)
        for number, (level_db, bearing_deg) in sources.items():
            if number not in self._sources:
                lost = (old for old, each in known.items() if each.is_heard(time_s) and each.is_near(bearing_deg))
                old = next(lost, None)
                self._sources[number] = Sound() if old is None else known.pop(old)
            self._sources[number].hear(time_s, level_db, bearing_deg)
        waiting = {number: each for number, each in known.items() if each.last_s > time_s - _LEAD_S}
        self._sources = waiting | self._sources

    def hear_gap(self, start_s: float, end_s: float, repeats: bool = False) -> list[Told]:
        """Where the audio `repeats`, hearing a sound again proves nothing more."""
        if repeats:
            self._passages = [passage for passage in self._passages if passage.number]
        if repeats or end_s - start_s > _LONGEST_STEP_S:
            for line in self._memory.lines:
                line.interrupt()
        return self.finish(start_s) if end_s - start_s > _LONGEST_GAP_S else []

    def update(
        self, time_s: float, tonals: Sequence[Tonal], broadband_db: float, calibration_db: float | None = None
    ) -> list[Told]:
        """`calibration_db` takes the broadband level to dB re 1 uPa."""
        if time_s <= self._time_s or not _SILENCE_DB < broadband_db < math.inf:
            return []
        told = self.finish(self._time_s) if time_s - self._time_s > _LONGEST_GAP_S else []  # after a dead input
        step_s = min(time_s - self._time_s, _LONGEST_STEP_S) if self._listened_s else 1.0
        self._time_s, self._listened_s = time_s, self._listened_s + step_s
        for passage in self._passages:
            passage.silent_s += step_s

        self._sea.hear(time_s, broadband_db)
        self._sea.calibration_db = calibration_db
        uncovering = self._listened_s <= _FAINT_STARTING_S or self._sea.at_new_low
        heard = self._memory.update(time_s, step_s, tonals, self._listened_s <= _STARTING_S, uncovering)
        self._share_lines(heard)
        self._share_sources()
        self._share_sea()
        for passage in self._passages:
            self._weigh_lines(passage, step_s)
        if time_s - self._reviewed_s >= _REVIEW_S:
            self._reviewed_s = time_s
            self._review()
        told += self._announce() + self._close([each for each in self._passages if each.state is State.GONE])
        if time_s - self._updated_s >= _UPDATE_S:
            self._updated_s = time_s
            told += [self._tell("vessel_update", each) for each in self._passages if each.number]
        return told

    def finish(self, time_s: float) -> list[Told]:
        """End the open passages. A stretch too short to show that its lines are constant counts them as a vessel."""
        if not self._listened_s:
            return []
        time_s = min(time_s, self._time_s + _LONGEST_STEP_S)
        if not self._announced and self._listened_s < _SHORT_STREAM_S:
            self._reconsider(self._memory.lines)
        self._share_sources(is_last=True)
        self._share_sea(is_last=True)
        for passage in self._passages:
            if not passage.silent_s:
                passage.hear(time_s)
        told = self._announce() + self._close(self._passages)
        self._memory.sleep()
        self._sea, self._sources, self._listened_s, self._announced = Sound(self._sea.rhythm), {}, 0.0, False
        return told

    def _share_lines(self, heard: list[KnownLine]) -> None:
        """A family stays with its passage, and so does a line of no family."""
        owned = {line for passage in self._passages for line in passage.lines}
        for family, lines in by_family(heard).items():
            if family is None:
                for line in lines:
                    if line.is_machine and line not in owned and line.may_be_a_vessels:
                        self._give([line], self._home_of([line]))
                continue
            if MAINS.covers(lines[0].fundamental_hz or 0) and all(line.background for line in lines):
                continue
            lines = [line for line in lines if line.assumed or not line.background]
            passage = next((each for each in self._passages if family in each.engines), None)
            if not passage and sum(line.is_machine for line in lines) > 1:
                passage = self._home_of(lines)
            if passage and (lines := [line for line in lines if passage.may_own(line)]):
                self._give(lines, passage)
                passage.hear_family(family, self._time_s, lines)

    def _home_of(self, lines: list[KnownLine]) -> Passage | None:
        """The passage that has most of them, or is under way where they are. Only a sign of a vessel opens one."""
        for passage in self._passages:
            if 2 * len(passage.lines.intersection(lines)) > len(lines):
                return passage
        home = self._under_way(bearing_deg := mean_deg(line.now.bearing_deg for line in lines))
        if any(not line.background and not line.is_hum for line in lines):
            return home or self._open(self._time_s, bearing_deg)
        return home if home and all(line.first_s >= home.start_s - QUIET_S for line in lines) else None

    def _give(self, lines: list[KnownLine], passage: Passage | None) -> None:
        if passage and (new := set(lines) - passage.lines):
            for other in self._passages:
                other.release(new)
            passage.lines |= new

    def _weigh_lines(self, passage: Passage, step_s: float) -> None:
        heard = [line for line in passage.lines if not line.silent_s]
        telling = [line for line in heard if not line.background and not line.is_hum]
        source = next((sound for sound in passage.sounds if sound.is_heard(self._time_s)), None)
        bearing_deg = mean_deg(line.now.bearing_deg for line in telling or heard)
        if source and apart_deg(source.bearing_deg, bearing_deg) > APART_DEG and len(telling) >= _CROWD:
            # The beam has gone off with another source, as it may where two cross.
            self._sources = {number: sound for number, sound in self._sources.items() if sound is not source}
        elif source:
            bearing_deg = source.bearing_deg
            # Background that it has only passed in front of is left behind.
            left = (line for line in heard if line.background and line.now.family is None)
            passage.release([line for line in left if apart_deg(line.now.bearing_deg, bearing_deg) > APART_DEG])
        passage.bearing_deg = passage.bearing_deg if bearing_deg is None else bearing_deg
        if len(telling) > 1:
            passage.hear(self._time_s)
        machines = [line for line in telling if line.is_machine]
        count = len(machines) * (2 if self._sea.excess_db >= _LOUD_DB else 1)
        passage.line_seconds += step_s * (min(count, _THRONG) if count >= _CROWD else -_THRONG)
        passage.line_seconds = min(max(passage.line_seconds, 0.0), _LINE_SECONDS)
        if passage.line_seconds == _LINE_SECONDS:
            passage.prove(Evidence.LINES, self._time_s)

    def _share_sources(self, is_last: bool = False) -> None:
        """A source goes to the passage on its bearing that has none. A propeller or a course of its own opens one."""
        for sound in self._sources.values():
            if not sound.is_heard(self._time_s):
                continue
            passage = next((each for each in self._passages if sound in each.sounds), None)
            has_propeller = sound.rhythm.is_heard(self._time_s)
            if not passage:
                free = (each for each in self._passages if each.may_become(sound, self._time_s))
                passage = self._under_way(sound.bearing_deg, free)
                if not passage and (has_propeller or sound.is_under_way):
                    passage = self._open(sound.since_s, sound.bearing_deg)
                if not passage:
                    continue
                passage.sounds.append(sound)
            if has_propeller:
                self._hear_propeller(passage, sound, is_last)
            if sound.is_under_way:
                passage.prove(Evidence.BEARING, sound.since_s)
                passage.hear(self._time_s)

    def _share_sea(self, is_last: bool = False) -> None:
        """What one hydrophone hears goes to the passage with that propeller, or else to the latest."""
        rhythm, now_s = self._sea.rhythm, self._time_s
        if rhythm.is_heard(now_s) and not any(each.rhythm.is_heard(now_s) for each in self._sources.values()):
            alike = (each for each in reversed(self._passages) if each.rates.is_like(rhythm.rates))
            passage = next(alike, None) or self._under_way(None) or self._open(now_s, None)
            self._hear_propeller(passage, self._sea, is_last)
        if self._sea.excess_db >= _RAISED_DB:
            passage = self._under_way(None) or self._open(now_s, None)
            if passage.evidence <= {Evidence.BROADBAND}:
                passage.hear(now_s)
            elif self._sea.excess_db >= _LOUD_DB and not passage.silent_s:  # or rain would prolong it
                passage.evidence.add(Evidence.BROADBAND)

    def _hear_propeller(self, passage: Passage, sound: Sound, is_last: bool) -> None:
        rhythm = sound.rhythm
        passage.rates = rhythm.rates
        passage.hear(min(rhythm.last_s, self._time_s))
        is_clip = self._listened_s <= _CLIP_S[1] and rhythm.last_s - rhythm.first_s >= _CLIP_S[0]
        if rhythm.times >= (_SPECTRA if not is_last else 1 if is_clip else _SPECTRA - 1):
            passage.prove(Evidence.PROPELLER, rhythm.first_s)

    def _review(self) -> None:
        """The work that is not needed every second."""
        for passage in list(self._passages):
            passage.trim()
            if not passage.number:
                self._judge_hump(passage)
            elif passage.state is State.PRESENT:
                second = second_vessel(passage, self._time_s, self._sea if passage is self._passages[-1] else None)
                passage.differed_s = passage.differed_s + _REVIEW_S if second else 0.0
                if second and passage.differed_s >= _PARTING_S:
                    self._passages.append(part(passage, *second, self._time_s, self._sea))
        if self._sea.excess_db < _RAISED_DB:  # or they may only be hidden
            self._reconsider([line for line in self._memory.lines if line.silent_s > QUIET_S])
        oldest_s = min([self._time_s, *(each.start_s for each in self._passages)])
        self._ended = [each for each in self._ended if each.last_s > oldest_s]
        for sound in self._sea, *self._sources.values():
            sound.forget(oldest_s - _LEAD_S)

    def _judge_hump(self, passage: Passage) -> None:
        """Noise that has come and gone as a ship's does. If DEMON has found nothing in it, it needs a line as well."""
        if passage.lines or self._time_s - self._demon_s > _LEAD_S:
            rows = self._sea.past.rows(passage.start_s - _LEAD_S / 2)
            if is_hump(rows[:, 0], rows[:, 1]):
                passage.evidence.add(Evidence.BROADBAND)

    def _reconsider(self, lines: list[KnownLine]) -> None:
        """Make a passage of lines that were taken for background only because they were there from the start."""
        owned = {line for passage in self._passages if passage.number for line in passage.lines}
        lines = [line for line in lines if line.assumed and line not in owned and not line.mains and not line.is_hum]
        lines = [line for line in lines if line.clear_s > line.heard_s / 3]
        if len(lines) < _CROWD or sum(line.clear_s for line in lines) < _LINE_SECONDS:
            return
        passage = self._open(min(line.first_s for line in lines), None)
        passage.last_s = max(line.last_s for line in lines)
        passage.silent_s = min(line.silent_s for line in lines)
        passage.is_parted = all(each.start_s > passage.last_s for each in self._passages if each.number)
        passage.evidence.add(Evidence.LINES)
        self._give(lines, passage)
        for family, group in by_family(lines).items():
            if family is not None:
                passage.hear_family(family, passage.last_s, group)
        for line in lines:
            line.background = line.assumed = False

    def _under_way(self, bearing_deg: float | None, among: Iterable[Passage] | None = None) -> Passage | None:
        """The nearest in bearing or, of equals, the latest."""
        passages = [each for each in (self._passages if among is None else among) if each.silent_s <= QUIET_S]
        nearest = min(reversed(passages), key=lambda each: apart_deg(each.bearing_deg, bearing_deg), default=None)
        return nearest if nearest and apart_deg(nearest.bearing_deg, bearing_deg) <= APART_DEG else None

    def _open(self, start_s: float, bearing_deg: float | None) -> Passage:
        self._passages.append(Passage(start_s, self._time_s, bearing_deg=bearing_deg))
        return self._passages[-1]

    def _announce(self) -> list[Told]:
        """Those that have just been proved, unless they are more of a vessel that is present."""
        told = []
        for passage in [each for each in self._passages if each.evidence and not each.number]:
            present = (each for each in self._passages if each.number and not passage.is_parted)
            same = self._under_way(passage.bearing_deg, present)
            if same and not (same.sounds and passage.sounds):
                same.absorb(passage)
                self._passages.remove(passage)
            else:
                heard = (line for line in passage.lines if line.is_machine and not line.silent_s and not line.is_hum)
                firsts_s = sorted(line.first_s for line in heard if not line.background)[1:]  # one may be a stray
                passage.start_s = max(min([passage.start_s, *firsts_s]), self._sea.first_s)
                passage.number, self._next_number, self._announced = self._next_number, self._next_number + 1, True
                told.append(self._tell("vessel_start", passage))
        return told

    def _close(self, gone: list[Passage]) -> list[Told]:
        self._passages = [passage for passage in self._passages if passage not in gone]
        proved = [passage for passage in gone if passage.number]
        self._ended += proved
        told = [self._tell("vessel_end", passage) for passage in proved]
        for passage in proved:
            self._memory.forget(passage.lines)
        return told

    def _tell(self, event: Name, passage: Passage) -> Told:
        others = [each for each in self._passages + self._ended if each is not passage]
        facts = describe(passage, self._sea, others, self._sound_speed_m_s, is_gone=event == "vessel_end")
        passage.peak_s = facts.peak_s
        return Told(event, facts)
