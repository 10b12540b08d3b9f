"""When a passage's vessel was closest, by whichever of its sounds shows that best."""

import numpy as np

from hydrotone.algorithms.arrays import RealArray
from hydrotone.algorithms.vessels.chorus import Chorus
from hydrotone.algorithms.vessels.course import Course, doppler_course, loudest_s
from hydrotone.algorithms.vessels.sound import SoundPast

NEAR_S = 10.0  # what is heard so near the closest point counts as heard then
_FEWEST_LINES = 3  # to average out their fades
_SWELL_DB = 5.0  # of a broadband level that shows the closest point
_SWELL_OVER_FLUTTER, _FLUTTER_ROWS = 8, 20  # the second is how many readings it takes to measure a flutter
_GAP_STEPS = 1.6  # between two readings, if audio is missing


def closest_point(
    chorus: Chorus, noise: SoundPast, is_shared: bool, sound_speed_m_s: float
) -> tuple[float | None, Course | None]:
    """By the Doppler curve, if a level bears it out, and else by that level. `noise` may be shared with other ships."""
    peaks_s = _loudest_s(chorus, noise, is_shared)
    if course := doppler_course(chorus.time_s, chorus.shift, sound_speed_m_s):
        reach_s = max(course.closest_m / course.speed_m_s, NEAR_S)
        if any(abs(course.closest_s - peak_s) <= reach_s for peak_s in peaks_s):
            return course.closest_s, course
    return next(iter(peaks_s), None), None


def outside_gaps(time_s: float, heard_s: RealArray, step_s: float) -> float:
    """The time or, if there was no audio then, the nearest at which there was."""
    after = int(heard_s.searchsorted(time_s))
    if 0 < after < len(heard_s) and heard_s[after] - heard_s[after - 1] > _GAP_STEPS * step_s:
        return float(heard_s[abs(heard_s - time_s).argmin()])
    return time_s


def _loudest_s(chorus: Chorus, noise: SoundPast, is_shared: bool) -> list[float]:
    """Of the levels that can be trusted. The broadband level comes first, since it has no fades."""
    swells = _swells(noise.level_db)
    has_lines = len(chorus.lines) >= (_FEWEST_LINES if swells else 1)
    peaks_s = []
    if noise and (not has_lines or (swells and not is_shared)):
        peaks_s.append(loudest_s(noise.time_s, noise.level_db))
    if has_lines:
        peaks_s.append(loudest_s(chorus.time_s, chorus.level_db))
    return peaks_s


def _swells(level_db: RealArray) -> bool:
    if not len(level_db) or np.ptp(level_db) < _SWELL_DB:
        return False
    if len(level_db) <= _FLUTTER_ROWS:
        return True
    return bool(np.ptp(level_db) > _SWELL_OVER_FLUTTER * np.std(np.diff(level_db[::2])))
