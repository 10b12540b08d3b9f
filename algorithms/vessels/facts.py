"""What is told of a passage, worked out from all that it has gathered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hydrotone.algorithms.angles import mean_deg
from hydrotone.algorithms.demon.propeller import Rates
from hydrotone.algorithms.vessels import machinery
from hydrotone.algorithms.vessels.chorus import Chorus
from hydrotone.algorithms.vessels.closest import NEAR_S, closest_point, outside_gaps
from hydrotone.algorithms.vessels.lines import KnownLine, LinePast
from hydrotone.algorithms.vessels.passage import QUIET_S, Evidence, Passage, State
from hydrotone.algorithms.vessels.signature import Signature
from hydrotone.algorithms.vessels.sound import Sound, SoundPast, joined_past

_BEARING_REACH_S = 30.0  # a bearing that was measured further from the closest point says nothing of it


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
    chorus = Chorus(_own_lines(passage), start_s, end_s)
    in_sea, in_beams = sea.past.read(start_s, end_s), joined_past(passage.sounds, start_s, end_s)

    is_shared = bool(others) and not in_beams
    peak_s, course = closest_point(chorus, in_beams or in_sea, is_shared, sound_speed_m_s)
    peak_s = end_s if peak_s is None else min(max(peak_s, start_s), end_s)
    peak_s = outside_gaps(peak_s, in_sea.time_s, sea.past.step_s)

    levels_db = chorus.levels_near(peak_s, NEAR_S)
    if levels_db:
        loudest = max(levels_db, key=levels_db.__getitem__)
        peak_db, calibration_db = levels_db[loudest], loudest.now.calibration_db
    else:
        peak_db = float(np.interp(peak_s, in_sea.time_s, in_sea.level_db)) if in_sea else sea.level_db
        calibration_db = sea.calibration_db
    fundamentals_hz = machinery.fundamentals_hz(passage, set(chorus.lines), peak_s)
    rates = machinery.propeller(passage, sea, others, peak_s, fundamentals_hz)
    bearings_deg = [_bearing_at(line.past.read(), peak_s) for line in levels_db] + [_bearing_at(in_beams, peak_s)]
    lines_hz, lines_db = chorus.signature_lines(peak_s)
    return Facts(
        vessel=passage.number,
        start_s=start_s,
        end_s=end_s,
        state=(State.GONE if is_gone else passage.state).value,
        evidence=_evidence(passage, chorus, rates),
        peak_s=peak_s,
        peak_db=peak_db,
        peak_db_re_1upa=None if calibration_db is None else peak_db + calibration_db,
        lines=len(levels_db),
        fundamental_hz=next(iter(fundamentals_hz), None),
        bearing_deg=mean_deg(bearings_deg),
        shaft_hz=rates.shaft_hz,
        blade_hz=rates.blade_hz,
        blades=rates.blades,
        speed_m_s=course and course.speed_m_s,
        closest_m=course and course.closest_m,
        tracks=sorted({track for line in chorus.lines for track in line.tracks}),
        lines_hz=lines_hz,
        lines_db=lines_db,
    )


def _own_lines(passage: Passage) -> list[KnownLine]:
    """One that has stayed on unchanged after the rest had gone was never the vessel's."""
    own = (line for line in passage.lines if line.is_telling or line.last_s <= passage.last_s + QUIET_S)
    return sorted(own, key=lambda line: line.now.track)


def _evidence(passage: Passage, chorus: Chorus, rates: Rates) -> str:
    """Lines and a propeller are named if it has them, whether or not they were its proof."""
    has = {Evidence.LINES: bool(chorus.lines), Evidence.PROPELLER: bool(rates or passage.rates)}
    return " ".join(each for each in Evidence if has.get(each, each in passage.evidence))


def _bearing_at(past: LinePast | SoundPast, time_s: float) -> float | None:
    near = (abs(past.time_s - time_s) <= _BEARING_REACH_S) & ~np.isnan(past.bearing_deg)
    if not near.any():
        return None
    return float(np.interp(time_s, past.time_s[near], np.unwrap(past.bearing_deg[near], period=360)) % 360)
