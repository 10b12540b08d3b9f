"""Gives broadband noise to passages, and proves a vessel by its propeller, its course or the swell of its level."""

from hydrotone.algorithms.angles import apart_deg
from hydrotone.algorithms.vessels.course import is_hump
from hydrotone.algorithms.vessels.passage import LEAD_S, Evidence, Passage
from hydrotone.algorithms.vessels.rhythm import Rhythm
from hydrotone.algorithms.vessels.roster import Roster
from hydrotone.algorithms.vessels.sound import Sound
from hydrotone.algorithms.vessels.sources import Sources

_SPECTRA = 3  # with the same propeller, for proof; one fewer where the audio ends
_BESIDE_DEG = 45.0  # the width of a small array's beam, within which it hears the propeller of another vessel
_CLIP_S = (6.5, 11.0)  # a clip of this length has only one spectrum that is long enough to go by


def share(roster: Roster, sea: Sound, sources: Sources, ended_after_s: float | None = None) -> None:
    """`ended_after_s` is the length of a stretch of audio that has just ended."""
    for sound in sources:
        if sound.is_heard(roster.time_s):
            _share_source(roster, sound, ended_after_s)
    if sea.rhythm.is_heard(roster.time_s) and not any(sound.rhythm.is_heard(roster.time_s) for sound in sources):
        # What one hydrophone hears goes to the passage with that propeller, or else to the latest.
        alike = (each for each in reversed(roster.passages) if each.rates.is_like(sea.rhythm.rates))
        _hear_propeller(next(alike, None) or roster.latest_or_new(), sea.rhythm, roster.time_s, ended_after_s)
    if sea.is_raised:
        passage = roster.latest_or_new()
        if passage.evidence <= {Evidence.BROADBAND}:
            passage.hear(roster.time_s)
        elif sea.is_loud and not passage.silent_s:  # or rain would prolong it
            passage.evidence.add(Evidence.BROADBAND)


def judge_hump(passage: Passage, sea: Sound) -> None:
    """Noise that has come and gone as a ship's does is proof."""
    past = sea.past.read(passage.start_s - LEAD_S / 2)
    if is_hump(past.time_s, past.level_db):
        passage.evidence.add(Evidence.BROADBAND)


def _share_source(roster: Roster, sound: Sound, ended_after_s: float | None) -> None:
    """A source goes to the passage on its bearing that has none. A propeller or a course of its own opens one."""
    time_s = roster.time_s
    has_propeller = sound.rhythm.is_heard(time_s)
    passage = next((each for each in roster.passages if sound in each.sounds), None)
    if not passage:
        free = (each for each in roster.passages if each.may_become(sound, time_s))
        passage = roster.under_way(sound.bearing_deg, free)
        beside = (each for each in roster.proved if apart_deg(each.bearing_deg, sound.bearing_deg) <= _BESIDE_DEG)
        is_new = has_propeller and not any(each.rates.is_like(sound.rhythm.rates) for each in beside)
        if not (passage or is_new or sound.is_under_way):
            return
        passage = passage or roster.open(sound.since_s, sound.bearing_deg)
        passage.sounds.append(sound)
    if has_propeller:
        _hear_propeller(passage, sound.rhythm, time_s, ended_after_s)
    if sound.is_under_way:
        passage.prove(Evidence.BEARING, sound.since_s)
        passage.hear(time_s)


def _hear_propeller(passage: Passage, rhythm: Rhythm, time_s: float, ended_after_s: float | None) -> None:
    passage.rates = rhythm.rates
    passage.hear(min(rhythm.last_s, time_s))
    if rhythm.times >= _spectra_needed(rhythm, ended_after_s):
        passage.prove(Evidence.PROPELLER, rhythm.first_s)


def _spectra_needed(rhythm: Rhythm, ended_after_s: float | None) -> int:
    if ended_after_s is None:
        return _SPECTRA
    is_clip = ended_after_s <= _CLIP_S[1] and rhythm.last_s - rhythm.first_s >= _CLIP_S[0]
    return 1 if is_clip else _SPECTRA - 1
