"""Gives lines to passages, and proves a vessel by them."""

from hydrotone.algorithms.angles import APART_DEG, apart_deg, mean_deg
from hydrotone.algorithms.ignore import MAINS
from hydrotone.algorithms.vessels.lines import KnownLine, by_family
from hydrotone.algorithms.vessels.passage import Evidence, Passage
from hydrotone.algorithms.vessels.roster import Roster
from hydrotone.algorithms.vessels.sources import Sources

# Three lines take 24 s once they hold their pitch, which outlasts a call, and fifteen take 5 s.
_CROWD, _THRONG, _LINE_SECONDS = 3, 15, 72.0


def share(roster: Roster, heard: list[KnownLine]) -> None:
    """A family stays with its passage, and so does a line of no family."""
    owned = {line for passage in roster.passages for line in passage.lines}
    for family, lines in by_family(heard).items():
        if family is not None:
            _share_family(roster, family, lines)
            continue
        for line in lines:
            if line.is_machine and line not in owned and line.may_be_a_vessels and (home := _home_of(roster, [line])):
                roster.give([line], home)


def steer(passage: Passage, sources: Sources, time_s: float) -> None:
    """Its bearing is that of its beam or, without one, of its lines."""
    heard = passage.heard_lines
    telling = [line for line in heard if line.is_telling]
    bearing_deg = mean_deg(line.now.bearing_deg for line in telling or heard)
    source = next((sound for sound in passage.sounds if sound.is_heard(time_s)), None)
    if source and not source.is_near(bearing_deg) and len(telling) >= _CROWD:
        sources.drop(source)  # the beam has gone off with another source, as it may where two cross
    elif source:
        bearing_deg = source.bearing_deg
        # Background that it has only passed in front of is left behind.
        left = (line for line in heard if line.background and line.now.family is None)
        passage.release([line for line in left if apart_deg(line.now.bearing_deg, bearing_deg) > APART_DEG])
    if bearing_deg is not None:
        passage.bearing_deg = bearing_deg


def weigh(passage: Passage, time_s: float, step_s: float, is_loud: bool) -> None:
    """Lines add to the proof while there are enough, and count twice if the sea `is_loud`. Else it soon runs down."""
    telling = [line for line in passage.heard_lines if line.is_telling]
    if len(telling) > 1:
        passage.hear(time_s)
    count = sum(line.is_machine for line in telling) * (2 if is_loud else 1)
    gained = step_s * (min(count, _THRONG) if count >= _CROWD else -_THRONG)
    passage.line_seconds = min(max(passage.line_seconds + gained, 0.0), _LINE_SECONDS)
    if passage.line_seconds == _LINE_SECONDS:
        passage.prove(Evidence.LINES, time_s)


def reconsider(roster: Roster, lines: list[KnownLine]) -> None:
    """Make a passage of lines that were taken for background only because they were there from the start."""
    owned = {line for passage in roster.proved for line in passage.lines}
    lines = [line for line in lines if line.assumed and line not in owned and not line.mains and not line.is_hum]
    lines = [line for line in lines if line.clear_s > line.heard_s / 3]
    if len(lines) < _CROWD or sum(line.clear_s for line in lines) < _LINE_SECONDS:
        return
    passage = roster.open(min(line.first_s for line in lines), None)
    passage.last_s = max(line.last_s for line in lines)
    passage.silent_s = min(line.silent_s for line in lines)
    passage.is_parted = all(each.start_s > passage.last_s for each in roster.proved)
    passage.evidence.add(Evidence.LINES)
    roster.give(lines, passage)
    for family, group in by_family(lines).items():
        if family is not None:
            passage.hear_family(family, passage.last_s, group)
    for line in lines:
        line.background = line.assumed = False


def _share_family(roster: Roster, family: int, lines: list[KnownLine]) -> None:
    if MAINS.covers(lines[0].fundamental_hz or 0) and all(line.background for line in lines):
        return
    lines = [line for line in lines if line.assumed or not line.background]
    passage = next((each for each in roster.passages if family in each.engines), None)
    if not passage and sum(line.is_machine for line in lines) > 1:
        passage = _home_of(roster, lines)
    if passage and (lines := [line for line in lines if passage.may_own(line)]):
        roster.give(lines, passage)
        passage.hear_family(family, roster.time_s, lines)


def _home_of(roster: Roster, lines: list[KnownLine]) -> Passage | None:
    """The passage that has most of them, or is under way where they are. Only a sign of a vessel opens one."""
    for passage in roster.passages:
        if 2 * len(passage.lines.intersection(lines)) > len(lines):
            return passage
    bearing_deg = mean_deg(line.now.bearing_deg for line in lines)
    home = roster.under_way(bearing_deg)
    if any(line.is_telling for line in lines):
        return home or roster.open(roster.time_s, bearing_deg)
    return home if home and all(map(home.came_with, lines)) else None
