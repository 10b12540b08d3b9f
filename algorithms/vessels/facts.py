"""What is told of a passage, worked out from all that it has gathered."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.angles import mean_deg
from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.demon.propeller import Rates
from hydrotone.algorithms.vessels.chorus import Chorus
from hydrotone.algorithms.vessels.course import Course, doppler_course, loudest_s
from hydrotone.algorithms.vessels.lines import KnownLine
from hydrotone.algorithms.vessels.passage import QUIET_S, Evidence, Passage, State
from hydrotone.algorithms.vessels.signature import Signature
from hydrotone.algorithms.vessels.sound import Sound

_FEWEST_LINES = 3  # to average out their fades
_SWELL_DB = 5.0  # of a broadband level that shows the closest point
_NEAR_S = 10.0
_APART_S = 40.0  # two propellers that are loudest closer together share their spectra
_MOST_SIGNATURE_LINES = 200


@dataclass(frozen=True)
class Facts:
    """docs/results.md gives the meaning of each, under vessels.csv."""

    vessel: int
    start_s: float
    end_s: float
    state: str
    evidence: str
    peak_s: float
    peak_db: float
    peak_db_re_1upa: float | None
    lines: int
    fundamental_hz: float | None
    bearing_deg: float | None
    shaft_hz: float | None
    blade_hz: float | None
    blades: int | None
    speed_m_s: float | None
    closest_m: float | None
    tracks: list[int]
    lines_hz: list[float]
    lines_db: list[float]

    @property
    def signature(self) -> Signature:
        return Signature(self.lines_hz, self.lines_db, self.fundamental_hz, self.shaft_hz, self.blades)


def describe(passage: Passage, sea: Sound, others: Sequence[Passage], sound_speed_m_s: float, is_gone: bool) -> Facts:
    """`sea` is what one hydrophone hears, which this passage shares with any of the `others` that it overlaps."""
    assert passage.number is not None
    start_s, end_s = passage.start_s, passage.last_s
    others = [each for each in others if each.number and each.start_s < end_s and each.last_s > start_s]
    lines = sorted(filter(lambda line: _is_own(line, passage), passage.lines), key=lambda line: line.now.track)
    chorus = Chorus(lines, start_s, end_s)
    heard = sea.past.rows(start_s, end_s)
    own = np.concatenate([heard[:0], *(sound.past.rows(start_s, end_s) for sound in passage.sounds)])
    own = own[own[:, 0].argsort()]
    noise, is_shared = (own, False) if len(own) else (heard, bool(others))
    peak_s, course = _closest(passage, chorus, noise, is_shared, sound_speed_m_s)
    peak_s = _outside_gaps(min(max(peak_s, start_s), end_s), heard[:, 0], sea.past.step_s)

    present = _levels_near(chorus, peak_s)
    if present:
        loudest = max(present, key=present.__getitem__)
        peak_db, calibration_db = present[loudest], loudest.now.calibration_db
    else:
        rows = heard if len(heard) else np.array([[peak_s, sea.level_db]])
        peak_db, calibration_db = float(np.interp(peak_s, rows[:, 0], rows[:, 1])), sea.calibration_db
    fundamentals_hz = _fundamentals_hz(passage, set(chorus.lines), peak_s)
    rates = _propeller(passage, sea, others, peak_s, fundamentals_hz)
    bearings_deg = [_bearing_at(line.past.rows()[:, [0, 4]], peak_s) for line in present]
    lines_hz, lines_db = _signature_lines(chorus, peak_s)
    found = {Evidence.LINES: bool(chorus.lines), Evidence.PROPELLER: bool(rates or passage.rates)}
    return Facts(
        vessel=passage.number,
        start_s=start_s,
        end_s=end_s,
        state=(State.GONE if is_gone else passage.state).value,
        evidence=" ".join(each for each in Evidence if found.get(each, each in passage.evidence)),
        peak_s=peak_s,
        peak_db=peak_db,
        peak_db_re_1upa=None if calibration_db is None else peak_db + calibration_db,
        lines=len(present),
        fundamental_hz=next(iter(fundamentals_hz), None),
        bearing_deg=mean_deg([*bearings_deg, _bearing_at(own[:, [0, 2]], peak_s)]),
        shaft_hz=rates.shaft_hz,
        blade_hz=rates.blade_hz,
        blades=rates.blades,
        speed_m_s=course and course.speed_m_s,
        closest_m=course and course.closest_m,
        tracks=sorted({track for line in chorus.lines for track in line.tracks}),
        lines_hz=lines_hz,
        lines_db=lines_db,
    )


def _is_own(line: KnownLine, passage: Passage) -> bool:
    """One that has stayed on unchanged after the rest had gone was never the vessel's."""
    return line.last_s <= passage.last_s + QUIET_S or not (line.background or line.is_hum)


def _closest(
    passage: Passage, chorus: Chorus, noise: RealArray, is_shared: bool, sound_speed_m_s: float
) -> tuple[float, Course | None]:
    """By the Doppler curve, if a level bears it out. Else by the broadband level, which has no fades, or by lines."""
    swells = len(noise) > 0 and bool(np.ptp(noise[:, 1]) >= _SWELL_DB)
    if swells and len(noise) > 20:  # and is no mere flutter
        swells = bool(np.ptp(noise[:, 1]) > 8 * np.std(np.diff(noise[::2, 1])))
    has_lines = len(chorus.lines) >= (_FEWEST_LINES if swells else 1)
    peaks_s = [loudest_s(chorus.time_s, chorus.level_db)] if has_lines else []
    if len(noise) and not (has_lines and (is_shared or not swells)):
        peaks_s.insert(0, loudest_s(noise[:, 0], noise[:, 1]))
    if course := doppler_course(chorus.time_s, chorus.shift, sound_speed_m_s):
        reach_s = max(course.closest_m / course.speed_m_s, _NEAR_S)
        if any(abs(course.closest_s - peak_s) <= reach_s for peak_s in peaks_s):
            return course.closest_s, course
    return next(iter(peaks_s), passage.last_s), None


def _outside_gaps(time_s: float, heard_s: RealArray, step_s: float) -> float:
    """The time or, if there was no audio then, the nearest at which there was."""
    after = int(heard_s.searchsorted(time_s))
    if 0 < after < len(heard_s) and heard_s[after] - heard_s[after - 1] > 1.6 * step_s:
        return float(heard_s[abs(heard_s - time_s).argmin()])
    return time_s


def _levels_near(chorus: Chorus, time_s: float) -> dict[KnownLine, float]:
    """The lines that were heard then, each with its level."""
    if not chorus.lines:
        return {}
    distances_s = np.where(chorus.heard, abs(chorus.time_s - time_s), np.inf)
    reach_s = max(_NEAR_S, np.ptp(chorus.time_s) / len(chorus.time_s))
    return {
        line: float(levels_db[away_s.argmin()])
        for line, levels_db, away_s in zip(chorus.lines, chorus.levels_db, distances_s, strict=True)
        if away_s.min() <= reach_s
    }


def _fundamentals_hz(passage: Passage, lines: set[KnownLine], time_s: float) -> list[float]:
    """Those of its families at that time, the one with most teeth first."""
    found = []
    for engine in passage.engines.values():
        if len(engine.lines & lines) > 1:
            rows = engine.past.rows()
            then = rows[abs(rows[:, 0] - time_s).argmin()]
            multiple = max(round(then[2] / engine.fundamental_hz - 0.2), 1)  # if further teeth have lowered it since
            is_there = abs(then[0] - time_s) <= _NEAR_S + engine.past.step_s
            found.append((is_there, np.quantile(rows[:, 3], 0.9), then[1], float(then[2]) / multiple))
    return [hz for *_, hz in sorted(found, reverse=True)]


def _propeller(
    passage: Passage, sea: Sound, others: Sequence[Passage], peak_s: float, engines_hz: list[float]
) -> Rates:
    """From its own beam or, without one, from the time when it was the nearest to its closest point."""
    start_s, end_s = passage.start_s - QUIET_S, passage.last_s
    found = [sound.rhythm.rates_in(start_s, end_s, peak_s, engines_hz) for sound in passage.sounds]
    if not any(each.blades for each in found):
        peaks_s = [other.last_s if other.peak_s is None else other.peak_s for other in others]
        if all(abs(other_s - peak_s) >= _APART_S for other_s in peaks_s) and not (others and passage.sounds):
            start_s = max([start_s, *((each + peak_s) / 2 for each in peaks_s if each < peak_s)])
            end_s = min([end_s, *((each + peak_s) / 2 for each in peaks_s if each > peak_s)])
            found.append(sea.rhythm.rates_in(start_s, end_s, peak_s, engines_hz))
    return max(found, key=lambda each: (bool(each.blades), bool(each.shaft_hz), bool(each)), default=Rates())


def _bearing_at(rows: RealArray, time_s: float) -> float | None:
    """`rows` are times and bearings."""
    rows = rows[(abs(rows[:, 0] - time_s) <= 3 * _NEAR_S) & ~np.isnan(rows[:, 1])]
    return float(np.interp(time_s, rows[:, 0], np.unwrap(rows[:, 1], period=360)) % 360) if len(rows) else None


def _signature_lines(chorus: Chorus, peak_s: float) -> tuple[list[float], list[float]]:
    """The loudest of the lines that were more than a flicker, by frequency."""
    if not chorus.lines:
        return [], []
    hz, level_db = chorus.at(peak_s)
    lasting = np.flatnonzero(chorus.heard.sum(axis=1) >= math.ceil(len(chorus.time_s) / 12))
    kept = lasting[np.argsort(-level_db[lasting])[:_MOST_SIGNATURE_LINES]]
    kept = kept[np.argsort(hz[kept])]
    return hz[kept].round(4).tolist(), level_db[kept].round(2).tolist()
