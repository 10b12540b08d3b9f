"""Finds that a passage is two vessels, and shares out what it has gathered."""

import statistics
from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np

from hydrotone.algorithms.angles import APART_DEG, apart_deg
from hydrotone.algorithms.vessels.course import loudest_s
from hydrotone.algorithms.vessels.lines import KnownLine
from hydrotone.algorithms.vessels.passage import QUIET_S, Engine, Passage
from hydrotone.algorithms.vessels.sound import Sound

_FEWEST_TEETH = 3
_RECEDED_DB, _NEAR_PEAK_DB = 8.0, 3.0
_LOCKED_SHARE = 0.25  # of one engine's shift: the most by which another of the same hull departs from it
_VALLEY_DB, _DEEP_VALLEY_DB = 3.0, 8.0  # between two unlike propellers, and with nothing else to go by
_SAME_RATES = 0.06  # how far one propeller's rates may differ across a valley
_LOUDER_DB = 6.0  # a line that has gained less since an earlier peak was loud then too

IsSecond = Callable[[KnownLine], bool]


class Second(NamedTuple):
    """The later of two vessels."""

    owns: IsSecond
    since_s: float | None  # when it took over, if they came in turn


def second_vessel(passage: Passage, time_s: float, sea: Sound | None) -> Second | None:
    """If it looks like two now. `sea` is given for the latest passage alone, since new noise is its."""
    engines = [each for each in passage.engines.values() if len(each.lines) >= _FEWEST_TEETH]
    for first, second in permutations(engines, 2):
        if second.last_s < time_s or all(line.is_hum for line in first.lines | second.lines):
            continue
        if first.last_s == time_s and first.first_s <= second.first_s and _lie_apart(first, second):
            return Second(_nearer_in_bearing(first.bearing_deg, second.bearing_deg), None)
        if (peak_s := _outlasted_s(first, second, time_s)) is not None:
            return Second(_louder_after((peak_s + time_s) / 2, time_s), (peak_s + time_s) / 2)
    if sea and not passage.sounds and (valley_s := _valley_s(passage, sea)) is not None:
        return Second(_louder_after(valley_s, time_s), valley_s)
    return None


def part(passage: Passage, found: Second, time_s: float, sea: Sound) -> Passage:
    """The later vessel, which has yet to prove itself. A family goes as most of its lines do."""
    lines, since_s = set(filter(found.owns, passage.lines)), found.since_s
    second = Passage(time_s if since_s is None else since_s, time_s, is_parted=True)
    for family, engine in list(passage.engines.items()):
        if 2 * len(engine.lines & lines) > len(engine.lines):
            second.engines[family] = passage.engines.pop(family)
            lines |= engine.lines
        else:
            lines -= engine.lines
    second.lines = lines
    passage.release(lines)
    passage.differed_s, passage.line_seconds = 0.0, 0.0
    if since_s is not None:
        own_s = max((line.last_s for line in passage.lines if not line.background), default=since_s)
        passage.last_s = max(passage.start_s, since_s, own_s)
        passage.silent_s = time_s - passage.last_s
        passage.rates = sea.rhythm.rates_in(passage.start_s, since_s, passage.start_s / 2 + since_s / 2, [])
    return second


def _lie_apart(first: Engine, second: Engine) -> bool:
    return apart_deg(first.bearing_deg, second.bearing_deg) > APART_DEG


def _nearer_in_bearing(first_deg: float | None, second_deg: float | None) -> IsSecond:
    return lambda line: apart_deg(line.now.bearing_deg, second_deg) < apart_deg(line.now.bearing_deg, first_deg)


def _louder_after(since_s: float, time_s: float) -> IsSecond:
    def is_second(line: KnownLine) -> bool:
        past = line.past.read(end_s=time_s)
        return bool(past) and loudest_s(past.time_s, past.level_db) > since_s

    return is_second


def _outlasted_s(first: Engine, second: Engine, time_s: float) -> float | None:
    """When `first` was loudest, if it has receded while `second` has risen to its loudest. One hull's do not."""
    is_handover = abs(second.first_s - first.last_s) < QUIET_S / 2  # as when an engine changes speed
    is_dissolved = first.last_s + QUIET_S / 2 < statistics.median(line.last_s for line in first.lines)
    if is_handover or is_dissolved or sum(line.clear_s > 0 for line in first.lines) < _FEWEST_TEETH:
        return None
    one, two = first.past.read(), second.past.read()
    now_db = first.level_db if time_s - first.last_s < QUIET_S / 2 else -np.inf
    if now_db > one.level_db.max() - _RECEDED_DB or second.level_db < two.level_db.max() - _NEAR_PEAK_DB:
        return None
    peak_s = loudest_s(one.time_s, one.level_db)
    has_risen = second.level_db >= np.interp(peak_s, two.time_s, two.level_db, left=-np.inf) + _NEAR_PEAK_DB
    return peak_s if has_risen and not _are_locked(first, second) else None


def _are_locked(first: Engine, second: Engine) -> bool:
    """Whether they have had one Doppler shift."""
    two = second.past.read()
    one = first.past.read(two.time_s[0])
    shift, other = np.log(one.fundamental_hz), np.log(np.interp(one.time_s, two.time_s, two.fundamental_hz))
    return len(one) > 10 and bool(np.std(shift - other) < _LOCKED_SHARE * np.std(shift))


def _valley_s(passage: Passage, sea: Sound) -> float | None:
    """The quietest moment between an earlier peak of the broadband level and now, if what is heard has changed."""
    past = sea.past.read(passage.start_s)
    if len(past) < 20:
        return None
    time_s, level_db = past.time_s[2:-2], np.convolve(past.level_db, np.ones(5) / 5, "valid")
    # One that was parted from another begins on the slope of that one's peak.
    has_risen = level_db >= np.minimum.accumulate(level_db) + _VALLEY_DB * passage.is_parted
    depths_db = np.minimum(np.maximum.accumulate(np.where(has_risen, level_db, -np.inf)), level_db[-1]) - level_db
    valley = int(depths_db.argmax())
    if depths_db[valley] < _VALLEY_DB:
        return None
    valley_s, peak_s = float(time_s[valley]), loudest_s(time_s[:valley], level_db[:valley])
    if sea.rhythm.is_heard(sea.last_s) and (before := sea.rhythm.rates_in(passage.start_s, valley_s, peak_s, [])):
        is_other = not before.is_like(sea.rhythm.rates, _SAME_RATES)
    else:
        is_other = depths_db[valley] >= _DEEP_VALLEY_DB
    return valley_s if is_other and not _lines_go_on(passage, peak_s, _louder_after(valley_s, sea.last_s)) else None


def _lines_go_on(passage: Passage, peak_s: float, is_louder_now: IsSecond) -> bool:
    """Lines that were loud at the peak and are louder now are one ship's, which has turned or changed its speed."""

    def was_loud(line: KnownLine) -> bool:
        past = line.past.read()
        return bool(line.level_db < np.interp(peak_s, past.time_s, past.level_db) + _LOUDER_DB)

    heard = [line for line in passage.heard_lines if not line.background]
    going_on = sum(line.first_s < peak_s and is_louder_now(line) and was_loud(line) for line in heard)
    return going_on >= max(_FEWEST_TEETH, len(heard) / 2)
