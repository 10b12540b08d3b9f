"""Finds that a passage is two vessels, and shares out what it has gathered."""

import statistics
from collections.abc import Callable
from itertools import permutations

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

IsSecond = Callable[[KnownLine], bool]


def second_vessel(passage: Passage, time_s: float, sea: Sound | None) -> tuple[IsSecond, float | None] | None:
    """If it looks like two now: which lines are the later one's and, if they came in turn, when that took over.

    `sea` is given for the latest passage alone, since new noise is its.
    """
    engines = [each for each in passage.engines.values() if len(each.lines) >= _FEWEST_TEETH]
    for first, second in permutations(engines, 2):
        if second.last_s < time_s or all(line.is_hum for line in first.lines | second.lines):
            continue
        if first.last_s == time_s and first.first_s <= second.first_s and _lie_apart(first, second):
            return _nearer_in_bearing(first.bearing_deg, second.bearing_deg), None
        if (peak_s := _outlasted_s(first, second, time_s)) is not None:
            return _louder_after((peak_s + time_s) / 2, time_s), (peak_s + time_s) / 2
    if sea and not passage.sounds and (valley_s := _valley_s(passage, sea)) is not None:
        return _louder_after(valley_s, time_s), valley_s
    return None


def part(passage: Passage, is_second: IsSecond, since_s: float | None, time_s: float, sea: Sound) -> Passage:
    """The later vessel, which has yet to prove itself. A family goes as most of its lines do."""
    lines = {line for line in passage.lines if is_second(line)}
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
        rows = line.past.rows(end_s=time_s)
        return bool(len(rows)) and loudest_s(rows[:, 0], rows[:, 3]) > since_s

    return is_second


def _outlasted_s(first: Engine, second: Engine, time_s: float) -> float | None:
    """When `first` was loudest, if it has receded while `second` has risen to its loudest. One hull's do not."""
    is_handover = abs(second.first_s - first.last_s) < QUIET_S / 2  # as when an engine changes speed
    is_dissolved = first.last_s + QUIET_S / 2 < statistics.median(line.last_s for line in first.lines)
    if is_handover or is_dissolved or sum(line.clear_s > 0 for line in first.lines) < _FEWEST_TEETH:
        return None
    one, two = first.past.rows(), second.past.rows()
    now_db = first.level_db if time_s - first.last_s < QUIET_S / 2 else -np.inf
    if now_db > one[:, 1].max() - _RECEDED_DB or second.level_db < two[:, 1].max() - _NEAR_PEAK_DB:
        return None
    peak_s = loudest_s(one[:, 0], one[:, 1])
    if second.level_db < np.interp(peak_s, two[:, 0], two[:, 1], left=-np.inf) + _NEAR_PEAK_DB:
        return None
    both = one[one[:, 0] >= two[0, 0]]
    shift, other = np.log(both[:, 2]), np.log(np.interp(both[:, 0], two[:, 0], two[:, 2]))
    is_locked = len(both) > 10 and np.std(shift - other) < _LOCKED_SHARE * np.std(shift)
    return None if is_locked else peak_s


def _valley_s(passage: Passage, sea: Sound) -> float | None:
    """The quietest moment between an earlier peak of the broadband level and now, if what is heard has changed."""
    rows = sea.past.rows(passage.start_s)
    if len(rows) < 20:
        return None
    time_s, level_db = rows[2:-2, 0], np.convolve(rows[:, 1], np.ones(5) / 5, "valid")
    # One that was parted from another begins on the slope of that one's peak.
    has_risen = level_db >= np.minimum.accumulate(level_db) + _VALLEY_DB * passage.is_parted
    depths_db = np.minimum(np.maximum.accumulate(np.where(has_risen, level_db, -np.inf)), level_db[-1]) - level_db
    valley = int(depths_db.argmax())
    if depths_db[valley] < _VALLEY_DB:
        return None
    valley_s, peak_s = float(time_s[valley]), loudest_s(time_s[:valley], level_db[:valley])
    heard = [line for line in passage.lines if not line.silent_s and not line.background]
    risen = [line for line in heard if line.first_s < peak_s and _louder_after(valley_s, sea.last_s)(line)]
    if sea.rhythm.is_heard(sea.last_s) and (before := sea.rhythm.rates_in(passage.start_s, valley_s, peak_s, [])):
        is_other = not before.is_like(sea.rhythm.rates, 0.06)
    else:
        is_other = depths_db[valley] >= _DEEP_VALLEY_DB
    # Lines that were loud then and are louder now are one ship's, which has turned or changed its speed.
    was_loud = [line for line in risen if line.level_db < np.interp(peak_s, *line.past.rows()[:, [0, 3]].T) + 6]
    return valley_s if is_other and len(was_loud) < max(_FEWEST_TEETH, len(heard) / 2) else None
